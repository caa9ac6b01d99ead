//! Chooses the objects for a pack: all that the other side wants, less what it is known to have.

use gix_hash::ObjectId;
use gix_hashtable::HashSet;
use gix_object::{Kind, TreeRefIter, tree::EntryKind};
use wadi_error::{Error, Result};
use wadi_files::history::{Reader, Ref, Repository};

/// Trees fetched from the project in one go.
const TREES_AT_ONCE: usize = 1024;

#[derive(Default)]
pub struct Wish {
    /// Objects of any kind.
    pub wants: Vec<ObjectId>,
    /// Commits that both sides have.
    pub common: Vec<ObjectId>,
    /// Commits whose parents are neither sent nor taken to be there.
    pub shallow: HashSet,
    /// Annotated tags to send along if what they name is sent.
    pub tags: Vec<Ref>,
    /// Whether a delta may build on an object that the other side has and the pack lacks.
    pub thin: bool,
}

#[derive(Default)]
pub struct Selection {
    pub objects: Vec<ObjectId>,
    /// What a delta in the pack may build on.
    pub bases: HashSet,
}

pub async fn select(repository: &Repository, reader: &mut Reader, wish: &Wish) -> Result<Selection> {
    let mut selection = Selection::default();
    let (mut tips, mut trees, mut blobs) = (Vec::new(), Vec::new(), Vec::new());
    let mut tags = Vec::new();
    for (id, header) in wish.wants.iter().zip(repository.describe(&wish.wants).await?) {
        let header = header.ok_or_else(|| Error::not_found(format!("the project has no object {id}")))?;
        let (id, kind) = reader.peel(*id, header.kind, &mut tags).await?;
        match kind {
            Kind::Commit => tips.push(id),
            Kind::Tree => trees.push(id),
            Kind::Blob | Kind::Tag => blobs.push(id),
        }
    }

    let range = reader.range(&tips, &wish.common, &wish.shallow).await?;
    let mut theirs = Selection::default();
    if !range.commits.is_empty() {
        theirs.add_trees(reader, range.edge.iter().map(|node| node.tree).collect()).await?;
    }
    selection.bases = theirs.bases;
    for node in &range.commits {
        selection.add(node.id);
        trees.push(node.tree);
    }
    selection.add_trees(reader, trees).await?;
    for id in blobs {
        selection.add(id);
    }

    for tag in &wish.tags {
        if tag.peeled.is_some_and(|target| selection.bases.contains(&target)) {
            reader.peel(tag.id, Kind::Tag, &mut tags).await?;
        }
    }
    for id in tags {
        selection.add(id);
    }
    if !wish.thin {
        selection.bases = selection.objects.iter().copied().collect();
    }
    Ok(selection)
}

impl Selection {
    fn add(&mut self, id: ObjectId) -> bool {
        let new = self.bases.insert(id);
        if new {
            self.objects.push(id);
        }
        new
    }

    /// Adds trees with all that is under them, a level at a time so that they can be fetched together.
    async fn add_trees(&mut self, reader: &mut Reader, mut level: Vec<ObjectId>) -> Result<()> {
        level.retain(|id| self.add(*id));
        while !level.is_empty() {
            let mut below = Vec::new();
            for trees in level.chunks(TREES_AT_ONCE) {
                reader.prefetch(trees).await?;
                for id in trees {
                    for entry in TreeRefIter::from_bytes(&reader.read(*id).await?, id.kind()) {
                        let entry = entry.map_err(Error::internal)?;
                        let kind = entry.mode.kind();
                        if kind != EntryKind::Commit && self.add(entry.oid.into()) && kind == EntryKind::Tree {
                            below.push(entry.oid.into());
                        }
                    }
                }
            }
            level = below;
        }
        Ok(())
    }
}
