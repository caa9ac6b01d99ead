//! Reads history, inside the project's actor or through it, with caches that last for one job.

use std::io::Cursor;

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_hashtable::HashMap;
use gix_object::Kind;
use wadi_error::{Error, Result};

use super::{
    Delta, Form, Node, Repository, Stored,
    object::{inflate, tag_target},
    store::Store,
};

/// Each cache holds up to twice this.
const CACHE_BYTES: usize = 16 << 20;
const MAX_NESTED_TAGS: usize = 100;

pub(super) enum Source {
    Inside(Store),
    Outside(Repository),
}

pub struct Reader {
    source: Source,
    stored: Cache<Stored>,
    contents: Cache<Bytes>,
    nodes: HashMap<ObjectId, Node>,
    /// Trees that exist only for this job, such as those of the uncommitted files.
    pub(super) unsaved: HashMap<ObjectId, Stored>,
}

impl Reader {
    pub(super) fn new(source: Source) -> Self {
        let (nodes, unsaved) = Default::default();
        Self { source, stored: Cache::new(), contents: Cache::new(), nodes, unsaved }
    }

    /// Fetches objects, and the bases that they need, in few round trips. It stops when the cache is full.
    pub async fn prefetch(&mut self, ids: &[ObjectId]) -> Result<()> {
        let mut wanted = ids.to_vec();
        let mut bytes = 0;
        loop {
            wanted.sort_unstable();
            wanted.dedup();
            wanted.retain(|id| self.known(id).is_none() && self.contents.get(id).is_none());
            if wanted.is_empty() || bytes > CACHE_BYTES / 2 {
                return Ok(());
            }
            let page = self.fetch(&wanted).await?;
            wanted.drain(..page.len());
            for stored in page {
                bytes += stored.form.bytes();
                if let Form::Packed { base: Some(base), .. } = stored.form {
                    wanted.push(base);
                }
            }
        }
    }

    /// An object's content. A large blob must be streamed with [`Repository::large_blob`].
    pub async fn read(&mut self, id: ObjectId) -> Result<Bytes> {
        let mut deltas = Vec::new();
        let mut next = id;
        let mut content = loop {
            if let Some(content) = self.contents.get(&next) {
                break content.clone();
            }
            match self.stored(next).await?.form {
                Form::Packed { base: Some(base), inflated, data } => {
                    deltas.push((next, inflated, data));
                    next = base;
                }
                Form::Packed { base: None, inflated, data } => break self.keep(next, inflate(&data, inflated)?),
                Form::Plain(content) => break content,
                Form::Large => return Err(Error::limit(format!("the blob {next} is too large to load"))),
            }
        };
        for (id, inflated, data) in deltas.into_iter().rev() {
            let instructions = inflate(&data, inflated)?;
            let delta = Delta::open(instructions.as_slice(), content.len() as u64)?;
            let mut result = Vec::with_capacity(delta.size() as usize);
            delta.apply(&mut Cursor::new(content), &mut result)?;
            content = self.keep(id, result);
        }
        Ok(content)
    }

    pub(super) async fn stored(&mut self, id: ObjectId) -> Result<Stored> {
        match self.known(&id) {
            Some(stored) => Ok(stored.clone()),
            None => self.fetch(&[id]).await?.pop().ok_or_else(|| Error::internal("a page of objects is empty")),
        }
    }

    /// Follows annotated tags to what they name, and adds each to `tags`.
    pub async fn peel(
        &mut self,
        mut id: ObjectId,
        mut kind: Kind,
        tags: &mut Vec<ObjectId>,
    ) -> Result<(ObjectId, Kind)> {
        for _ in 0..=MAX_NESTED_TAGS {
            if kind != Kind::Tag {
                return Ok((id, kind));
            }
            tags.push(id);
            (id, kind) = tag_target(&self.read(id).await?)?;
        }
        Err(Error::limit(format!("tags are nested more than {MAX_NESTED_TAGS} deep")))
    }

    pub async fn node(&mut self, id: ObjectId) -> Result<Node> {
        if !self.nodes.contains_key(&id) {
            let near = match &self.source {
                Source::Inside(store) => store.nodes_near(id).await?,
                Source::Outside(repository) => repository.nodes_near(id).await?,
            };
            self.nodes.extend(near.into_iter().map(|node| (node.id, node)));
        }
        self.nodes.get(&id).cloned().ok_or_else(|| Error::not_found(format!("the project has no commit {id}")))
    }

    fn known(&self, id: &ObjectId) -> Option<&Stored> {
        self.unsaved.get(id).or_else(|| self.stored.get(id))
    }

    async fn fetch(&mut self, ids: &[ObjectId]) -> Result<Vec<Stored>> {
        let page = match &self.source {
            Source::Inside(store) => store.page(ids).await?,
            Source::Outside(repository) => repository.page(ids).await?,
        };
        for stored in &page {
            self.stored.insert(stored.id, stored.clone(), stored.form.bytes());
        }
        Ok(page)
    }

    fn keep(&mut self, id: ObjectId, content: Vec<u8>) -> Bytes {
        let content = Bytes::from(content);
        self.contents.insert(id, content.clone(), content.len());
        content
    }
}

/// Forgets its older half whenever the newer one is full.
struct Cache<V> {
    newer: HashMap<ObjectId, V>,
    older: HashMap<ObjectId, V>,
    newer_bytes: usize,
}

impl<V> Cache<V> {
    fn new() -> Self {
        Self { newer: HashMap::default(), older: HashMap::default(), newer_bytes: 0 }
    }

    fn get(&self, id: &ObjectId) -> Option<&V> {
        self.newer.get(id).or_else(|| self.older.get(id))
    }

    fn insert(&mut self, id: ObjectId, value: V, bytes: usize) {
        if self.newer_bytes > CACHE_BYTES {
            self.older = std::mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
        self.newer_bytes += bytes + size_of::<(ObjectId, V)>();
        self.newer.insert(id, value);
    }
}
