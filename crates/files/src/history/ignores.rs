//! Which new files stay out of commits: what the `.gitignore` files mean to git.
//!
//! Searches follow ripgrep, which reads the same files a little differently: `{a,b}` is a choice there, and
//! `[[:digit:]]` is no class.

use std::collections::HashMap;

use gix_ignore::glob::{Pattern, pattern::Case, wildmatch};
use gix_object::tree::EntryKind;
use wadi_error::{Context, Result};

use super::{Reader, trees::Item};
use crate::{actor::ProjectActor, path};

pub(super) fn is_gitignore(path: &str) -> bool {
    path::split(path).1 == ".gitignore"
}

pub(super) struct Ignores<'a> {
    project: &'a ProjectActor,
    /// The `.gitignore` files to take in place of the project's own.
    replaced: HashMap<&'a str, Option<Item>>,
    /// The folders on the way to the last path that was asked about.
    levels: Vec<Level<'a>>,
}

struct Level<'a> {
    folder: &'a str,
    rules: Vec<Pattern>,
    is_ignored: bool,
}

impl<'a> Ignores<'a> {
    /// The rules as they would be after `changes`.
    pub fn after(project: &'a ProjectActor, changes: &'a [(String, Option<Item>)]) -> Self {
        let replaced = changes.iter().filter(|(path, _)| is_gitignore(path));
        Self { project, replaced: replaced.map(|(path, item)| (path.as_str(), *item)).collect(), levels: Vec::new() }
    }

    pub fn now(project: &'a ProjectActor) -> Self {
        Self::after(project, &[])
    }

    /// Cheapest when paths come in order.
    pub async fn cover(&mut self, reader: &mut Reader, file: &'a str) -> Result<bool> {
        while self.levels.pop_if(|level| path::relative(path::split(file).0, level.folder).is_none()).is_some() {}
        for folder in std::iter::once("").chain(path::folders(file)).skip(self.levels.len()) {
            let is_ignored = self.verdict(folder, true);
            let rules = if is_ignored { Vec::new() } else { self.rules_in(reader, folder).await? };
            self.levels.push(Level { folder, rules, is_ignored });
        }
        Ok(self.verdict(file, false))
    }

    /// The last rule of the nearest file decides, and none brings back what is in an ignored folder.
    fn verdict(&self, path: &str, is_folder: bool) -> bool {
        let decide = |level: &Level| {
            if level.is_ignored || level.rules.is_empty() {
                return level.is_ignored.then_some(true);
            }
            let path = path::to_bytes(path::relative(path, level.folder)?);
            let name_start = memchr::memrchr(b'/', &path).map(|slash| slash + 1);
            let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            let rule = level.rules.iter().rfind(|rule| {
                rule.matches_repo_relative_path((&*path).into(), name_start, Some(is_folder), Case::Sensitive, mode)
            });
            rule.map(|rule| !rule.is_negative())
        };
        self.levels.iter().rev().find_map(decide).unwrap_or(false)
    }

    async fn rules_in(&self, reader: &mut Reader, folder: &str) -> Result<Vec<Pattern>> {
        let path = path::join(folder, ".gitignore");
        let item = self.replaced.get(path.as_str()).copied().unwrap_or_else(|| self.project.item(&path));
        let Some(item) = item.filter(|item| item.kind != EntryKind::Link) else { return Ok(Vec::new()) };
        let text = reader.read(item.id).await.context(format_args!("can't read the rules of {path:?}"))?;
        Ok(gix_ignore::parse(&text, false).map(|(pattern, ..)| pattern).collect())
    }
}
