//! Makes the project's files follow main to another tree, for a push or a revert.

use std::collections::HashSet;

use gix_hash::ObjectId;
use gix_object::tree::EntryKind;
use serde::{Deserialize, Serialize};
use wadi_actor::{Context, Handle, Statement, sql};
use wadi_error::{Error, Result};

use super::{
    Author, Reader,
    commit::{Commit, Committed, advance_main, is_gitignore},
    parse_commit,
    store::PAGE_BYTES,
    trees::Item,
};
use crate::{Blob, Mode, Project, actor::ProjectActor, path, tree};

/// Blobs fetched from history in one go.
const BLOBS_AT_ONCE: usize = 256;

/// The files to write and delete, known to overwrite no uncommitted work.
pub(super) struct Checkout(Vec<(String, Option<Item>)>);

impl ProjectActor {
    /// Uncommitted work elsewhere in the project is left as it is. `advice` says what to do about any in the way.
    pub(super) async fn plan_checkout(
        &self,
        reader: &mut Reader,
        old: Option<ObjectId>,
        new: ObjectId,
        advice: &str,
    ) -> Result<Checkout> {
        let in_the_way =
            |path: &str| Error::conflict(format!("this would overwrite uncommitted work in {path:?}. {advice}"));
        let mut plan = Vec::new();
        for change in reader.changes(old, Some(new), b"").await? {
            let path = path::from_bytes(&change.path).into_owned();
            let (old, new) = (change.old.filter(Item::is_blob), change.new.filter(Item::is_blob));
            if old == new {
                continue;
            }
            // Trees were checked on their way in, but not the length of the paths that they add up to.
            path::normalize(&path)?;
            match self.item(&path) {
                now if now == new => {}
                now if now == old => plan.push((path, new)),
                _ => return Err(in_the_way(&path)),
            }
        }

        // A new file can't go where a folder stays, nor under a file that stays.
        let deleted: HashSet<_> =
            plan.iter().filter(|(_, item)| item.is_none()).map(|(path, _)| path.as_str()).collect();
        for (path, _) in plan.iter().filter(|(_, item)| item.is_some()) {
            let above = path::folders(path).filter(|p| self.tree.get(p).is_some());
            let below = self.tree.under(path).map(|(path, _)| path);
            if let Some(other) = above.chain(below).find(|other| !deleted.contains(other)) {
                return Err(in_the_way(other));
            }
        }
        Ok(Checkout(plan))
    }

    /// Changes the files and runs `batch` in one transaction.
    pub(super) async fn check_out(
        &mut self,
        cx: &Context,
        reader: &mut Reader,
        plan: Checkout,
        mut batch: Vec<Statement>,
    ) -> Result<()> {
        let ids: Vec<_> = plan.0.iter().filter_map(|(_, item)| item.map(|item| item.id)).collect();
        let mut sizes = self.unpack_blobs(cx, reader, &ids).await?.into_iter();

        // Otherwise the next commit would look at each of these paths, to find that it is committed.
        if cx.db.first::<bool>(sql!("SELECT true FROM changed LIMIT 1")).await?.is_none() {
            batch.push(sql!("DELETE FROM changed"));
        }
        if plan.0.iter().any(|(path, _)| is_gitignore(path)) {
            batch.push(sql!("INSERT OR IGNORE INTO changed SELECT path FROM git_ignored"));
        }
        let files = plan.0.into_iter().map(|(path, item)| {
            let file = item.and_then(|Item { kind, id }| {
                let mode = match kind {
                    EntryKind::BlobExecutable => Mode::Executable,
                    EntryKind::Link => Mode::Symlink,
                    _ => Mode::File,
                };
                sizes.next().map(|size| tree::Node { mode, size, id })
            });
            (path, file)
        });
        self.apply(cx, files.collect::<Vec<_>>(), batch).await
    }

    /// Copies blobs that history holds packed to where files are read from. Returns each one's size.
    async fn unpack_blobs(&mut self, cx: &Context, reader: &mut Reader, ids: &[ObjectId]) -> Result<Vec<u64>> {
        let (mut sizes, mut packed, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for (id, row) in ids.iter().zip(self.history(cx)?.rows(ids).await?) {
            let row = row.ok_or_else(|| Error::internal(format!("the history lacks the blob {id}")))?;
            sizes.push(row.header.size);
            if row.packed_bytes.is_some() && seen.insert(id) {
                packed.push(*id);
            }
        }

        let (mut blobs, mut bytes) = (Vec::new(), 0);
        for ids in packed.chunks(BLOBS_AT_ONCE) {
            reader.prefetch(ids).await?;
            for &id in ids {
                let data = reader.read(id).await?;
                bytes += data.len();
                blobs.push(Blob { id, data });
                if bytes > PAGE_BYTES {
                    self.put_blobs(cx, std::mem::take(&mut blobs)).await?;
                    bytes = 0;
                }
            }
        }
        self.put_blobs(cx, blobs).await?;
        Ok(sizes)
    }
}

impl Project {
    /// Makes a new commit with the files of `revision`, after committing what was uncommitted.
    pub async fn revert(&self, revision: &str, author: &Author) -> Result<Committed> {
        self.call(Revert { revision: revision.to_owned(), author: author.clone() }).await
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Revert {
    revision: String,
    author: Author,
}

impl Handle<Revert> for ProjectActor {
    type Reply = Committed;

    async fn handle(&mut self, cx: &Context, Revert { revision, author }: Revert) -> Result<Committed> {
        let store = self.history(cx)?;
        let mut reader = store.reader();
        // Before anything is committed, so that `HEAD` means what the caller saw.
        let target = store.resolve(&mut reader, &revision).await?;
        let short = target.id.to_hex_with_len(10).to_string();
        let message = format!("Save work before reverting to {short}");
        let saved = self.handle(cx, Commit { message, author: author.clone() }).await?;

        let head = store.head().await?;
        let tree = head.as_ref().map(|head| head.tree);
        if tree == Some(target.tree) {
            return Ok(saved);
        }
        let advice = ".gitignore keeps that file out of commits, so move or delete it first";
        let plan = self.plan_checkout(&mut reader, tree, target.tree, advice).await?;
        let subject = parse_commit(&reader.read(target.id).await?, |commit| Ok(commit.message_summary().to_string()))?;
        let message = format!("Revert to {short}: {subject:.100}\n\nThis restores the files of commit {}.", target.id);

        let mut batch = Vec::new();
        let commit = advance_main(&mut batch, head.as_ref(), target.tree, &message, &author)?;
        self.check_out(cx, &mut reader, plan, batch).await?;
        Ok(Committed { commit: Some(commit.to_string()), created: true })
    }
}
