//! The files that messages and results point to. They belong to every chat, so one chat's rewind doesn't remove them.

use std::collections::HashSet;

use wadi_error::Result;
use wadi_files::{Change, Entry, Project, history::Author};

use crate::chats::RESULTS_FOLDER;

/// In the project `workspace`.
const FOLDERS: [&str; 2] = ["uploads", RESULTS_FOLDER];

pub async fn list(workspace: &Project) -> Result<Vec<Entry>> {
    let is_in = |path: &str, folder: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let mut entries = workspace.list().await?;
    entries.retain(|entry| FOLDERS.iter().any(|folder| is_in(&entry.path, folder)));
    Ok(entries)
}

/// Brings back those of `before` that are gone.
pub async fn keep(workspace: &Project, mut before: Vec<Entry>) -> Result<()> {
    let left: HashSet<String> = list(workspace).await?.into_iter().map(|entry| entry.path).collect();
    before.retain(|entry| !left.contains(&entry.path));
    if !before.is_empty() {
        let changes = before.iter().map(|entry| Change::point(&entry.path, entry.blob()).mode(entry.mode));
        workspace.write(changes.collect()).await?;
        workspace.commit("Keep uploads and saved results through a rewind", &Author::agent()).await?;
    }
    Ok(())
}
