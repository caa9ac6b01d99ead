//! `grep` and `find`: ripgrep's own crates, behind a trigram index that is keyed by blob.
//!
//! The index only rules blobs out, and a blob that it doesn't know yet is scanned. So it can lag behind writes without
//! a search ever being stale.

mod filter;
mod index;
mod indexer;
mod scan;
mod segment;
mod trigrams;

use std::{
    collections::VecDeque,
    num::NonZero,
    sync::{Arc, LazyLock},
};

use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;
use wadi_actor::{Answer, Context, Routes};
use wadi_error::{Error, Result};

use self::scan::Scanner;
pub(crate) use self::{
    filter::{Filter, RuleCache},
    index::Index,
    scan::{FileHits, Match, Pattern, Report},
};
use crate::{Mode, actor::ProjectActor, blobs::PAGE_BYTES};

/// The most that a search returns.
const REPLY_BYTES: usize = PAGE_BYTES * 3 / 2;
/// Batches of files start small, since most searches reach their limit early, and double up to a size that a core's
/// cache holds.
const FIRST_BATCH_BYTES: u64 = 32 << 10;
const BATCH_BYTES: u64 = 1 << 20;
/// What looking at a file costs beside its content, in bytes that could be scanned in that time.
const FILE_COST: u64 = 1024;
/// A file is binary if this much of its start has a NUL, as for ripgrep.
const SNIFFED_BYTES: usize = 64 << 10;

static BATCHES_AT_ONCE: LazyLock<usize> =
    LazyLock::new(|| 2 * std::thread::available_parallelism().map_or(1, NonZero::get).min(8));

pub(crate) fn routes(routes: &mut Routes<ProjectActor>) {
    routes.answer::<Search>().answer::<FindPaths>();
    indexer::routes(routes);
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nature {
    Text,
    Binary,
    /// Searched after decoding, so the trigrams of its bytes say nothing.
    Utf16,
}

impl Nature {
    pub fn of(content: &[u8]) -> Self {
        match content {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Utf16,
            _ if memchr::memchr(0, &content[..content.len().min(SNIFFED_BYTES)]).is_some() => Self::Binary,
            _ => Self::Text,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Search {
    pub pattern: Pattern,
    pub path: String,
    pub glob: Option<String>,
    pub include_ignored: bool,
    /// Of lines, or of files when lines aren't reported.
    pub limit: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Found {
    pub files: Vec<FileHits>,
    pub truncated: bool,
}

/// Gathers results in order, up to the limits.
struct Gatherer {
    found: Found,
    room: usize,
    bytes: usize,
}

impl Gatherer {
    fn add(&mut self, files: Vec<FileHits>) {
        for mut file in files {
            if file.matches.is_empty() {
                if !self.admits(file.path.len()) {
                    return;
                }
            } else {
                let kept = file.matches.iter().take_while(|line| self.admits(line.bytes())).count();
                if kept == 0 {
                    return;
                }
                file.matches.truncate(kept);
            }
            self.found.files.push(file);
        }
    }

    fn admits(&mut self, bytes: usize) -> bool {
        self.bytes += bytes + scan::RESULT_OVERHEAD;
        self.found.truncated |= self.room == 0 || self.bytes > REPLY_BYTES;
        self.room = self.room.saturating_sub(1);
        !self.found.truncated
    }
}

impl Answer<Search> for ProjectActor {
    type Reply = Found;

    async fn answer(&self, cx: &Context, search: Search) -> Result<Found> {
        self.exists()?;
        let root = self.resolve(search.path).await?;
        self.require(&root)?;
        let mut filter = Filter::new(self, &root, search.glob.as_deref(), !search.include_ignored)?;
        let limit = search.limit;
        let (scanner, query) = crate::streams::blocking(move || Scanner::compile(search.pattern, limit)).await?;
        let (scanner, candidates) = (Arc::new(scanner), self.index.candidates(&cx.db, &query).await?);
        let mut files =
            self.tree.select(&root).filter(|(_, node)| node.mode != Mode::Symlink && candidates.includes(&node.id));

        let mut gatherer = Gatherer { found: Found::default(), room: limit, bytes: 0 };
        let (mut scanning, mut batch_bytes, mut at_once) = (VecDeque::new(), FIRST_BATCH_BYTES, 1);
        while !gatherer.found.truncated {
            while scanning.len() < at_once {
                let (mut batch, mut bytes) = (Vec::new(), 0);
                while bytes < batch_bytes
                    && let Some((path, node)) = files.next()
                {
                    if filter.admits(path).await? {
                        batch.push((path.to_owned(), node.id));
                        bytes += node.size + FILE_COST;
                    }
                }
                if batch.is_empty() {
                    break;
                }
                scanning
                    .push_back(AbortOnDropHandle::new(tokio::spawn(scanner.clone().scan(self.blobs.clone(), batch))));
                batch_bytes = BATCH_BYTES.min(2 * batch_bytes);
            }
            let Some(oldest) = scanning.pop_front() else { break };
            gatherer.add(oldest.await.map_err(Error::internal)??);
            at_once = BATCHES_AT_ONCE.min(at_once + 1);
        }
        Ok(gatherer.found)
    }
}

/// The reply is the paths, and whether there are more.
#[derive(Serialize, Deserialize)]
pub(crate) struct FindPaths {
    pub glob: String,
    pub path: String,
    pub limit: usize,
}

impl Answer<FindPaths> for ProjectActor {
    type Reply = (Vec<String>, bool);

    async fn answer(&self, _: &Context, FindPaths { glob, path, limit }: FindPaths) -> Result<Self::Reply> {
        self.exists()?;
        let root = self.resolve(path).await?;
        self.require(&root)?;
        let mut filter = Filter::new(self, &root, Some(&glob), false)?;
        let (mut paths, mut gatherer) = (Vec::new(), Gatherer { found: Found::default(), room: limit, bytes: 0 });
        for (path, _) in self.tree.select(&root) {
            if filter.admits(path).await? {
                if !gatherer.admits(path.len()) {
                    break;
                }
                paths.push(path.to_owned());
            }
            tokio::task::consume_budget().await;
        }
        Ok((paths, gatherer.found.truncated))
    }
}
