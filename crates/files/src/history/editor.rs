//! Makes a tree from another by changing paths. Only the folders above those paths are read and written.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;
use gix_object::{
    Kind, Tree, WriteTo,
    tree::{Entry, EntryKind},
};
use wadi_error::Result;

use super::{
    Reader, Stored,
    trees::{Item, Listing, folder},
};

pub(super) struct Editor {
    root: Option<ObjectId>,
    /// By path. A folder sorts before everything in it.
    folders: BTreeMap<BString, Folder>,
}

struct Folder {
    items: Listing,
    edited: bool,
}

impl Editor {
    pub fn new(root: Option<ObjectId>) -> Self {
        Self { root, folders: BTreeMap::new() }
    }

    /// The file or link at a path.
    pub async fn get(&mut self, reader: &mut Reader, path: &[u8]) -> Result<Option<Item>> {
        let (parent, name) = split(path);
        Ok(self.open(reader, parent).await?.items.get(name.as_bstr()).copied().filter(Item::is_blob))
    }

    pub async fn set(&mut self, reader: &mut Reader, path: &[u8], item: Option<Item>) -> Result<()> {
        let (parent, name) = split(path);
        self.open(reader, parent).await?.set(name, item);
        Ok(())
    }

    async fn open(&mut self, reader: &mut Reader, path: &[u8]) -> Result<&mut Folder> {
        let mut unopened = Vec::new();
        let mut next = Some(path);
        while let Some(path) = next.filter(|path| !self.folders.contains_key(path.as_bstr())) {
            unopened.push(path);
            next = (!path.is_empty()).then(|| split(path).0);
        }
        for path in unopened.into_iter().rev() {
            let (parent, name) = split(path);
            let tree = match self.folders.get(parent.as_bstr()) {
                Some(parent) => folder(parent.items.get(name.as_bstr()).copied()),
                None => self.root,
            };
            self.folders.insert(path.into(), Folder { items: reader.listing(tree).await?, edited: false });
        }
        Ok(self.folders.get_mut(path.as_bstr()).expect("it was just opened"))
    }

    /// The new trees, each after those that it holds, so the root is last. None, if nothing was edited.
    pub fn finish(mut self) -> Result<Vec<Stored>> {
        let mut trees = Vec::new();
        while let Some((path, Folder { items, edited })) = self.folders.pop_last() {
            if !edited {
                continue;
            }
            // Git keeps no empty folder but the root.
            let tree = if items.is_empty() && !path.is_empty() { None } else { Some(encode(items)?) };
            let (parent, name) = split(&path);
            if let Some(parent) = self.folders.get_mut(parent.as_bstr()) {
                // A file may have taken the folder's place.
                if !parent.items.get(name.as_bstr()).is_some_and(Item::is_blob) {
                    parent.set(name, tree.as_ref().map(|tree| Item { kind: EntryKind::Tree, id: tree.id }));
                }
            }
            trees.extend(tree);
        }
        Ok(trees)
    }
}

impl Folder {
    fn set(&mut self, name: &[u8], item: Option<Item>) {
        self.edited = true;
        match item {
            Some(item) => self.items.insert(name.into(), item),
            None => self.items.remove(name.as_bstr()),
        };
    }
}

fn encode(items: Listing) -> Result<Stored> {
    let entries = items.into_iter().map(|(filename, item)| Entry { mode: item.kind.into(), filename, oid: item.id });
    let mut tree = Tree { entries: entries.collect() };
    tree.entries.sort();
    let mut content = Vec::new();
    tree.write_to(&mut content)?;
    Stored::new(Kind::Tree, &content)
}

/// A path's folder and name.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.rsplit_once_str("/").unwrap_or((b"", path))
}
