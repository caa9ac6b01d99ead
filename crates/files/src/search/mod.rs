//! `grep` and `find`: ripgrep's own crates, behind a trigram index that is keyed by blob.
//!
//! The index only rules blobs out, and a blob that it doesn't know yet is scanned. So it can lag behind writes without
//! a search ever being stale.

mod filter;
mod index;
mod indexer;
mod runs;
mod scan;
mod segment;
mod trigrams;

use std::{
    collections::VecDeque,
    num::NonZero,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;
use wadi_actor::{Answer, Context, Routes};
use wadi_error::{Error, Result};

pub(crate) use self::{
    filter::{Filter, RuleCache},
    index::Index,
    scan::{FileHits, Match, Pattern, Report, Scanner},
};
use crate::{Mode, Project, actor::ProjectActor, blobs::PAGE_BYTES, streams};

/// The most that a search returns.
const REPLY_BYTES: usize = PAGE_BYTES * 3 / 2;
/// Batches of files start small, since most searches reach their limit early, and then double.
const FIRST_BATCH_BYTES: u64 = 32 << 10;
const BATCH_BYTES: u64 = 3 << 20;
/// What looking at a file costs beside its content, in bytes that could be scanned in that time.
const FILE_COST: u64 = 1024;
/// A file is binary if this much of its start has a NUL, as for ripgrep.
const SNIFFED_BYTES: usize = 64 << 10;

static BATCHES_AT_ONCE: LazyLock<usize> =
    LazyLock::new(|| 2 * std::thread::available_parallelism().map_or(1, NonZero::get).min(8));

/// See [`Search::turn`].
pub(crate) const TURN: Duration = Duration::from_millis(300);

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

/// What a search may still return.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Allowance {
    /// Lines, or files when lines aren't reported.
    results: usize,
    bytes: usize,
    is_exceeded: bool,
}

impl Allowance {
    pub fn new(results: usize) -> Self {
        Self { results, bytes: REPLY_BYTES, is_exceeded: false }
    }

    fn admits(&mut self, bytes: usize) -> bool {
        match (self.results.checked_sub(1), self.bytes.checked_sub(bytes + scan::RESULT_OVERHEAD)) {
            (Some(results), Some(bytes)) => (self.results, self.bytes) = (results, bytes),
            _ => self.is_exceeded = true,
        }
        !self.is_exceeded
    }

    /// As much of a file's result as is allowed.
    fn cut(&mut self, mut file: FileHits) -> Option<FileHits> {
        if file.matches.is_empty() {
            return self.admits(file.path.len()).then_some(file);
        }
        let kept = file.matches.iter().take_while(|line| self.admits(line.bytes())).count();
        file.matches.truncate(kept);
        (kept > 0).then_some(file)
    }
}

/// One turn of a search, from the path `first` on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Search {
    pub pattern: Pattern,
    pub path: String,
    pub glob: Option<String>,
    pub include_ignored: bool,
    pub allowance: Allowance,
    pub first: String,
    /// Writes wait while the project is searched, so no more files are started after this long.
    pub turn: Duration,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Found {
    files: Vec<FileHits>,
    allowance: Allowance,
    /// Where the next turn starts.
    next: Option<String>,
}

impl Project {
    /// Returns the results by path, and whether there are more.
    pub(crate) async fn search(&self, mut search: Search) -> Result<(Vec<FileHits>, bool)> {
        let mut all = Vec::new();
        loop {
            let Found { files, allowance, next } = self.ask(search.clone()).await?;
            all.extend(files);
            match next {
                Some(next) => (search.first, search.allowance) = (next, allowance),
                None => return Ok((all, allowance.is_exceeded)),
            }
        }
    }
}

impl Answer<Search> for ProjectActor {
    type Reply = Found;

    async fn answer(&self, cx: &Context, search: Search) -> Result<Found> {
        self.exists()?;
        let Search { pattern, path, glob, include_ignored, mut allowance, first, turn } = search;
        let root = self.resolve(path).await?;
        self.require(&root)?;
        let mut filter = Filter::new(self, &root, glob.as_deref(), !include_ignored)?;
        let paused = self.paused_search.lock().take_if(|scanner| scanner.pattern == pattern);
        let scanner = match paused {
            Some(scanner) => scanner,
            None => Arc::new(streams::blocking(move || Scanner::compile(pattern)).await?),
        };
        let candidates = self.index.candidates(&cx.db, &scanner.query).await?;
        let files = self.tree.select_from(&root, &first);
        let mut files = files.filter(|(_, node)| node.mode != Mode::Symlink && candidates.includes(&node.id));

        let (mut found, mut scanning, started) = (Vec::new(), VecDeque::new(), Instant::now());
        let mut batch_bytes = if first.is_empty() { FIRST_BATCH_BYTES } else { BATCH_BYTES };
        let mut at_once = if first.is_empty() { 1 } else { *BATCHES_AT_ONCE };
        let mut has_time = true;
        while !allowance.is_exceeded {
            while scanning.len() < at_once && has_time {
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
                let scan = scanner.clone().scan(self.blobs.clone(), batch, allowance.results);
                scanning.push_back(AbortOnDropHandle::new(tokio::spawn(scan)));
                batch_bytes = BATCH_BYTES.min(2 * batch_bytes);
                has_time = started.elapsed() < turn;
            }
            let Some(oldest) = scanning.pop_front() else { break };
            found.extend(oldest.await.map_err(Error::internal)??.into_iter().map_while(|file| allowance.cut(file)));
            at_once = BATCHES_AT_ONCE.min(at_once + 1);
        }
        let next = if allowance.is_exceeded { None } else { files.next().map(|(path, _)| path.to_owned()) };
        if next.is_some() {
            *self.paused_search.lock() = Some(scanner);
        }
        Ok(Found { files: found, allowance, next })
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
        let (mut paths, mut allowance) = (Vec::new(), Allowance::new(limit));
        for (path, _) in self.tree.select(&root) {
            if filter.admits(path).await? {
                if !allowance.admits(path.len()) {
                    break;
                }
                paths.push(path.to_owned());
            }
            tokio::task::consume_budget().await;
        }
        Ok((paths, allowance.is_exceeded))
    }
}
