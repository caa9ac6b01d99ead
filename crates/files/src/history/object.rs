//! Git objects in the forms in which a project keeps them.

use std::io::{Read, Write};

use bstr::{BStr, ByteSlice};
use bytes::Bytes;
use flate2::{Compression, bufread::ZlibDecoder, write::ZlibEncoder};
use gix_hash::ObjectId;
use gix_object::{CommitRef, Kind, TagRefIter, tag::ref_iter::Token, tree::EntryKind};
use gix_validate::path::component::{Mode, Options};
use serde::{Deserialize, Serialize};
use wadi_error::{Error, Result};

use crate::ROW_LIMIT;

pub(super) const SHA1: gix_hash::Kind = gix_hash::Kind::Sha1;
/// A tree, commit or tag must fit in a row and in a message. This is a folder of about 200,000 files.
const MAX_METADATA_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Header {
    #[serde(with = "KindDef")]
    pub kind: Kind,
    pub size: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Kind")]
enum KindDef {
    Tree,
    Blob,
    Commit,
    Tag,
}

impl Header {
    /// Whether the object lives in the object store, and must be streamed.
    pub fn is_large(&self) -> bool {
        self.kind == Kind::Blob && self.size > ROW_LIMIT
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    pub id: ObjectId,
    pub header: Header,
    pub form: Form,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Form {
    /// As in a pack: deflated, and a delta if there is a base. `inflated` is the size of `data` once inflated.
    Packed { base: Option<ObjectId>, inflated: u64, data: Bytes },
    /// A blob that history shares with the project's files.
    Plain(Bytes),
    /// A blob in the object store.
    Large,
}

impl Form {
    pub fn pack(content: &[u8]) -> Result<Self> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        encoder.write_all(content)?;
        Ok(Self::Packed { base: None, inflated: content.len() as u64, data: encoder.finish()?.into() })
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Packed { data, .. } | Self::Plain(data) => data.len(),
            Self::Large => 0,
        }
    }
}

impl Stored {
    pub(super) fn new(kind: Kind, content: &[u8]) -> Result<Self> {
        let header = Header { kind, size: content.len() as u64 };
        check_object_size(kind, header.size)?;
        let id = gix_object::compute_hash(SHA1, kind, content).map_err(Error::invalid)?;
        Ok(Self { id, header, form: Form::pack(content)? })
    }
}

pub(super) fn inflate(data: &[u8], size: u64) -> Result<Vec<u8>> {
    let mut inflated = vec![0; size as usize];
    ZlibDecoder::new(data).read_exact(&mut inflated)?;
    Ok(inflated)
}

/// Parses a commit for `look`, without its further headers. Git, unlike gix, allows anything in those, and a commit
/// that ends with them.
pub fn parse_commit<T>(content: &[u8], look: impl FnOnce(CommitRef) -> Result<T>) -> Result<T> {
    let (headers, message) = content.split_once_str("\n\n").unwrap_or((content, b""));
    let lines: Vec<_> = headers.split_str("\n").collect();
    let required = lines.iter().position(|line| line.starts_with(b"committer ")).map_or(lines.len(), |last| last + 1);
    let encoding = lines[required..].iter().find(|line| line.starts_with(b"encoding "));
    let plain = bstr::join("\n", lines[..required].iter().chain(encoding).copied().chain([&b""[..], message]));
    look(CommitRef::from_bytes(&plain, SHA1).map_err(Error::invalid)?)
}

/// What an annotated tag names. The rest of it is of no concern here.
pub fn tag_target(content: &[u8]) -> Result<(ObjectId, Kind)> {
    let mut tokens = TagRefIter::from_bytes(content, SHA1);
    match [tokens.next(), tokens.next(), tokens.next()] {
        [Some(Ok(Token::Target { id })), Some(Ok(Token::TargetKind(kind))), Some(Ok(Token::Name(_)))] => Ok((id, kind)),
        _ => Err(Error::invalid("a tag must start with an object, a type and a name")),
    }
}

pub fn check_object_size(kind: Kind, size: u64) -> Result<()> {
    if kind != Kind::Blob && size > MAX_METADATA_BYTES {
        let what = if kind == Kind::Tree { "the list of one folder's files".to_owned() } else { format!("a {kind}") };
        return Err(Error::limit(format!("{what} takes {size} bytes, and the limit is 8 MiB")));
    }
    Ok(())
}

/// Refuses the names that `git fsck` does: those that would lead out of a checkout, or into its `.git`.
pub fn check_name(name: &BStr, kind: EntryKind) -> Result<()> {
    let options = Options { protect_windows: false, protect_hfs: true, protect_ntfs: true };
    let mode = (kind == EntryKind::Link).then_some(Mode::Symlink);
    let refuse = |error| Error::invalid(format!("the name {name:?} is not allowed: {error}"));
    gix_validate::path::component(name, mode, options).map_err(refuse)?;
    // Windows would read each backslash as the end of a folder's name.
    let mut after_backslash =
        name.split(|byte| *byte == b'\\').skip(1).filter(|part| !matches!(*part, b"" | b"." | b".."));
    after_backslash
        .try_for_each(|part| gix_validate::path::component(part.into(), mode, options).map(drop).map_err(refuse))
}
