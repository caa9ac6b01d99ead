//! Branches and tags, and the ways to name a commit.

use bytes::Bytes;
use gix_hash::ObjectId;
use serde::{Deserialize, Serialize};
use wadi_actor::sql;
use wadi_error::{Error, Result};

use super::{
    Node, Reader,
    store::{Store, id_of},
};

/// The branch that the project's files follow.
pub const MAIN: &str = "refs/heads/main";
/// With the longest names, this many still fit in one message.
pub(super) const MAX_REFS: usize = 25_000;
pub(super) const MAX_NAME_BYTES: usize = 255;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ref {
    pub name: String,
    pub id: ObjectId,
    /// For an annotated tag, what it names in the end.
    pub peeled: Option<ObjectId>,
}

impl Ref {
    /// Finds a ref by its full or short name, in git's order of preference.
    pub fn find<'a>(refs: &'a [Self], name: &str) -> Option<&'a Self> {
        let name = if name == "HEAD" { MAIN } else { name };
        let with = |prefix| refs.iter().find(|found| found.name.strip_prefix(prefix) == Some(name));
        ["", "refs/", "refs/tags/", "refs/heads/"].into_iter().find_map(with)
    }

    pub fn target(&self) -> ObjectId {
        self.peeled.unwrap_or(self.id)
    }
}

/// Moves a ref from `old` to `new`. `None` means that it doesn't exist.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RefUpdate {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl RefUpdate {
    pub fn check_count(count: usize) -> Result<()> {
        if count > MAX_REFS {
            return Err(Error::limit(format!("a project can have at most {MAX_REFS} branches and tags")));
        }
        Ok(())
    }
}

impl Store {
    /// A commit by its id or the start of it, or by a branch, a tag or `HEAD`, followed by any `~N` and `^N`.
    pub async fn resolve(&self, reader: &mut Reader, revision: &str) -> Result<Node> {
        let unknown =
            || Error::not_found(format!("there is no commit {revision:.200}. list_commits shows those there are"));
        let (name, mut steps) = revision.split_at(revision.find(['~', '^']).unwrap_or(revision.len()));
        let id = match Ref::find(&self.refs().await?, name) {
            Some(found) => found.target(),
            None => self.commit_starting_with(name).await?.ok_or_else(unknown)?,
        };

        let mut node = reader.node(id).await?;
        while let Some(rest) = steps.strip_prefix(['~', '^']) {
            let (digits, after) = rest.split_at(rest.find(['~', '^']).unwrap_or(rest.len()));
            let number: usize = if digits.is_empty() { 1 } else { digits.parse().map_err(|_| unknown())? };
            let (times, parent) = if steps.starts_with('~') { (number, 0) } else { (number.min(1), number.max(1) - 1) };
            for _ in 0..times {
                node = reader.node(*node.parents.get(parent).ok_or_else(unknown)?).await?;
            }
            steps = after;
        }
        Ok(node)
    }

    async fn commit_starting_with(&self, hex: &str) -> Result<Option<ObjectId>> {
        if !(4..=40).contains(&hex.len()) {
            return Ok(None);
        }
        let query = sql!(
            "SELECT id FROM git_objects WHERE id BETWEEN unhex(?) AND unhex(?) AND kind = 'commit'
             AND transfer < (SELECT transfer FROM git_open) LIMIT 2",
            format!("{hex:0<40}"),
            format!("{hex:f<40}")
        );
        match self.db.query::<Bytes>(query).await?.as_slice() {
            [] => Ok(None),
            [id] => id_of(id).map(Some),
            _ => Err(Error::invalid(format!("several commits start with {hex}: give more of the id"))),
        }
    }
}
