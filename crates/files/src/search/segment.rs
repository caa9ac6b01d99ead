//! One immutable piece of the index: for up to 1,024 blobs, which of them hold each trigram.
//!
//! The lists of 64 neighbouring trigrams share a shard, which is one row. A shard is 64 lengths, then the lists. A list
//! is a bitmap when that is the shortest form, and otherwise the gaps between its blobs, one byte each.

use std::ops::{BitAndAssign, BitOrAssign};

use bytes::Bytes;
use gix_hash::ObjectId;
use serde::{Deserialize, Serialize};

use super::{
    Nature,
    trigrams::{Query, TRIGRAMS, Trigram, Window},
};

pub(super) const SEGMENT_BLOBS: usize = 1024;
pub(super) const SHARDS: usize = TRIGRAMS / SHARD_TRIGRAMS;
const SHARD_TRIGRAMS: usize = 64;
const BITMAP_BYTES: usize = SEGMENT_BLOBS / 8;
/// A gap byte that only moves on, and names no blob.
const LONG_GAP: u8 = u8::MAX;
const MEMBER_BYTES: usize = 21;

pub(super) fn shard_of(trigram: Trigram) -> usize {
    usize::from(trigram) / SHARD_TRIGRAMS
}

/// Some of a segment's blobs, by position.
#[derive(Clone, Copy)]
pub(super) struct BlobSet([u8; BITMAP_BYTES]);

impl BlobSet {
    pub const NONE: Self = Self([0; BITMAP_BYTES]);
    const ALL: Self = Self([u8::MAX; BITMAP_BYTES]);

    pub fn contains(&self, position: usize) -> bool {
        self.0[position / 8] & 1 << (position % 8) != 0
    }

    fn insert(&mut self, position: usize) {
        self.0[position / 8] |= 1 << (position % 8);
    }

    /// The blobs that satisfy a query, given the segment's shard for each trigram in it.
    pub fn matching<'a>(query: &Query, shard: &impl Fn(Trigram) -> Option<&'a [u8]>) -> Self {
        let combine = |parts: &std::collections::BTreeSet<Query>, mut set: Self, merge: fn(&mut u8, u8)| {
            for part in parts {
                set.0.iter_mut().zip(Self::matching(part, shard).0).for_each(|(ours, theirs)| merge(ours, theirs));
            }
            set
        };
        match query {
            Query::Has(trigram) => shard(*trigram).map_or(Self::NONE, |shard| Self::decode(shard, *trigram)),
            Query::All(parts) => combine(parts, Self::ALL, u8::bitand_assign),
            Query::Any(parts) => combine(parts, Self::NONE, u8::bitor_assign),
        }
    }

    fn decode(shard: &[u8], trigram: Trigram) -> Self {
        let (lengths, lists) = shard.split_at(SHARD_TRIGRAMS);
        let at = usize::from(trigram) % SHARD_TRIGRAMS;
        let start: usize = lengths[..at].iter().copied().map(usize::from).sum();
        let list = &lists[start..][..lengths[at].into()];
        if let Ok(bitmap) = list.try_into() {
            return Self(bitmap);
        }
        let (mut set, mut position) = (Self::NONE, 0);
        for &gap in list {
            position += usize::from(gap);
            if gap != LONG_GAP {
                set.insert(position);
            }
        }
        set
    }

    fn encode(positions: &[u16], shard: &mut Vec<u8>) {
        let start = shard.len();
        let mut previous = 0;
        for &position in positions.iter().take(BITMAP_BYTES) {
            let gap = position - std::mem::replace(&mut previous, position);
            shard.extend(std::iter::repeat_n(LONG_GAP, (gap / u16::from(LONG_GAP)).into()));
            shard.push((gap % u16::from(LONG_GAP)) as u8);
        }
        if shard.len() - start >= BITMAP_BYTES {
            let mut set = Self::NONE;
            positions.iter().for_each(|position| set.insert((*position).into()));
            shard.truncate(start);
            shard.extend(set.0);
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Segment {
    /// Each blob's id and nature, in order of position. See [`members`].
    pub members: Bytes,
    /// The shards that aren't empty, with their numbers.
    pub shards: Vec<(usize, Bytes)>,
}

pub(super) fn members(packed: &[u8]) -> impl Iterator<Item = (ObjectId, Nature)> {
    packed.chunks_exact(MEMBER_BYTES).map(|member| {
        let nature = [Nature::Text, Nature::Binary, Nature::Utf16][usize::from(member[0])];
        (ObjectId::from_bytes_or_panic(&member[1..]), nature)
    })
}

pub(super) struct SegmentBuilder {
    members: Vec<u8>,
    lists: Vec<Vec<u16>>,
    /// For each trigram, the last blob that held it, counting from 1.
    last_seen: Box<[u16; TRIGRAMS]>,
    /// Room for the trigrams that a piece of text is the first in its blob to hold.
    fresh: Vec<Trigram>,
    window: Window,
}

impl SegmentBuilder {
    pub fn new() -> Self {
        Self {
            members: Vec::new(),
            lists: vec![Vec::new(); TRIGRAMS],
            last_seen: Box::new([0; TRIGRAMS]),
            fresh: vec![0; TRIGRAMS + 1],
            window: Window::default(),
        }
    }

    pub fn start_blob(&mut self, id: ObjectId, nature: Nature) {
        self.members.push(nature as u8);
        self.members.extend(id.as_bytes());
    }

    /// Adds the next piece of the current blob.
    pub fn add_text(&mut self, text: &[u8]) {
        let blob = (self.members.len() / MEMBER_BYTES) as u16;
        let (last_seen, fresh) = (&mut *self.last_seen, &mut self.fresh[..]);
        let (mut window, mut count) = (std::mem::take(&mut self.window), 0);
        // Whether a trigram is new can't be predicted, so this loop has no branch on it.
        for &byte in text {
            let trigram = window.push(byte);
            fresh[count] = trigram;
            count += usize::from(last_seen[usize::from(trigram)] != blob);
            last_seen[usize::from(trigram)] = blob;
        }
        self.window = window;
        for &trigram in &fresh[..count] {
            self.lists[usize::from(trigram)].push(blob - 1);
        }
    }

    pub fn finish(self) -> Segment {
        let shards = self.lists.chunks(SHARD_TRIGRAMS).enumerate().filter_map(|(number, lists)| {
            let mut shard = vec![0; SHARD_TRIGRAMS];
            for (at, list) in lists.iter().enumerate().filter(|(_, list)| !list.is_empty()) {
                let start = shard.len();
                BlobSet::encode(list, &mut shard);
                shard[at] = (shard.len() - start) as u8;
            }
            (shard.len() > SHARD_TRIGRAMS).then(|| (number, shard.into()))
        });
        Segment { shards: shards.collect(), members: self.members.into() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_query_rules_out_the_blobs_that_lack_its_text() {
        let mut builder = SegmentBuilder::new();
        for pieces in [&["fn Read", "File()"][..], &["fn write_file()"], &["read the file"]] {
            builder.start_blob(ObjectId::null(gix_hash::Kind::Sha1), Nature::Text);
            pieces.iter().for_each(|piece| builder.add_text(piece.as_bytes()));
        }
        let shards = builder.finish().shards;
        let shard = |trigram| shards.iter().find(|shard| shard.0 == shard_of(trigram)).map(|shard| &shard.1[..]);
        for (pattern, expected) in [
            ("(?i)readfile", &[0][..]),
            (r"\w+_file", &[1]),
            ("write|the", &[1, 2]),
            ("absent", &[]),
            (r"\w{4}", &[0, 1, 2]),
        ] {
            let set = BlobSet::matching(&Query::of(&regex_syntax::parse(pattern).unwrap()), &shard);
            assert_eq!((0..3).filter(|at| set.contains(*at)).collect::<Vec<_>>(), expected, "{pattern}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn lists_of_any_density_survive(positions in prop_oneof![
            prop::collection::btree_set(0..1024u16, 0..4), prop::collection::btree_set(0..1024u16, 120..135),
        ]) {
            let mut shard = vec![0; SHARD_TRIGRAMS];
            BlobSet::encode(&Vec::from_iter(positions.clone()), &mut shard);
            shard[0] = (shard.len() - SHARD_TRIGRAMS) as u8;
            let set = BlobSet::decode(&shard, 0);
            prop_assert!((0..1024).filter(|at| set.contains((*at).into())).eq(positions));
        }
    }
}
