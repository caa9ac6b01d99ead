//! Which files a search looks at: what a glob and the `.gitignore` files mean to ripgrep.

use std::{collections::HashMap, sync::Arc};

use bstr::ByteSlice;
use gix_hash::ObjectId;
use ignore::{
    Match,
    gitignore::{Gitignore, GitignoreBuilder},
    overrides::{Override, OverrideBuilder},
};
use parking_lot::Mutex;
use wadi_error::{Error, Result};

use crate::{Mode, ROW_LIMIT, actor::ProjectActor, path, streams};

const MAX_CACHED_RULES: usize = 4096;
const MAX_GLOB_BYTES: usize = 4096;

/// Compiled `.gitignore` files, by blob.
#[derive(Default)]
pub(crate) struct RuleCache(Mutex<HashMap<ObjectId, Arc<Gitignore>>>);

/// A folder on the way to the last path that was asked about.
struct Level<'a> {
    folder: &'a str,
    rules: Option<Arc<Gitignore>>,
    is_skipped: bool,
}

pub(crate) struct Filter<'a> {
    project: &'a ProjectActor,
    /// Whoever names a path wants it searched, even if it is ignored.
    root: &'a str,
    glob: Override,
    honours_gitignore: bool,
    levels: Vec<Level<'a>>,
}

impl<'a> Filter<'a> {
    pub fn new(project: &'a ProjectActor, root: &'a str, glob: Option<&str>, honours_gitignore: bool) -> Result<Self> {
        let mut builder = OverrideBuilder::new(".");
        if let Some(glob) = glob {
            if glob.len() > MAX_GLOB_BYTES {
                return Err(Error::limit(format!("a glob can't be longer than {MAX_GLOB_BYTES} bytes")));
            }
            // Paths have no leading "./", and in an ignore file's syntax a leading "#" would start a comment.
            let glob = match glob.strip_prefix("./") {
                Some(anchored) => format!("/{anchored}"),
                None if glob.starts_with('#') => format!("\\{glob}"),
                None => glob.into(),
            };
            builder.add(&glob).map_err(Error::invalid)?;
        }
        Ok(Self {
            project,
            root,
            glob: builder.build().map_err(Error::invalid)?,
            honours_gitignore,
            levels: Vec::new(),
        })
    }

    /// Cheapest when paths come in order.
    pub async fn admits(&mut self, file: &'a str) -> Result<bool> {
        let folder = path::split(file).0;
        if self.levels.last().is_none_or(|level| level.folder != folder) {
            while self.levels.pop_if(|level| path::relative(folder, level.folder).is_none()).is_some() {}
            for folder in std::iter::once("").chain(path::folders(file)).skip(self.levels.len()) {
                let is_skipped = self.skips(folder, true);
                let rules = if is_skipped || !self.honours_gitignore { None } else { self.rules_in(folder).await? };
                self.levels.push(Level { folder, rules, is_skipped });
            }
        }
        Ok(!self.skips(file, false))
    }

    fn skips(&self, path: &str, is_folder: bool) -> bool {
        if path.len() <= self.root.len() {
            return false;
        }
        if self.levels.last().is_some_and(|parent| parent.is_skipped) {
            return true;
        }
        match self.glob.matched(path, is_folder) {
            Match::None => {}
            verdict => return verdict.is_ignore(),
        }
        let mut verdicts =
            self.levels.iter().rev().filter_map(|level| {
                Some(level.rules.as_ref()?.matched(path::relative(path, level.folder)?, is_folder))
            });
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    async fn rules_in(&self, folder: &str) -> Result<Option<Arc<Gitignore>>> {
        let ProjectActor { tree, blobs, ignore_rules: RuleCache(cache), .. } = self.project;
        let node = tree.get(&path::join(folder, ".gitignore"));
        let Some(node) = node.filter(|node| node.mode != Mode::Symlink && node.size <= ROW_LIMIT) else {
            return Ok(None);
        };
        if let Some(rules) = cache.lock().get(&node.id) {
            return Ok(Some(rules.clone()));
        }
        let text = blobs.get(node.id).await?;
        let rules = Arc::new(streams::compute(text.len() * 64, move || compile(&text)).await?);
        let mut cache = cache.lock();
        if cache.len() >= MAX_CACHED_RULES {
            cache.clear();
        }
        cache.insert(node.id, rules.clone());
        Ok(Some(rules))
    }
}

fn compile(text: &[u8]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text).lines() {
        // git passes over a line that it can't read.
        _ = builder.add_line(None, &path::from_bytes(line));
    }
    builder
        .build()
        .map_err(|error| Error::invalid(format!("a .gitignore is too complex; pass `include_ignored`: {error}")))
}
