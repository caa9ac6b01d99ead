//! Blobs: the contents of files, named by their git hash.

use std::{
    io::{Read, Seek},
    ops::Range,
};

use bytes::Bytes;
use gix_hash::ObjectId;
use gix_object::Kind;
use serde::{Deserialize, Serialize};
use wadi_actor::{Statement, Storage, sql};
use wadi_error::{Error, Result};

use crate::{
    store::Shelf,
    streams::{self, ByteStream, CHUNK_BYTES},
};

/// A blob of up to this size sits in its row. A larger one goes to the object store.
pub const ROW_LIMIT: u64 = 1_500_000;
/// How much goes in one message, query or batch. With one more blob, that is still well under the host's limits.
pub(crate) const PAGE_BYTES: usize = 8 << 20;
/// What a blob adds to a page beside its content.
const BLOB_OVERHEAD: usize = 400;

pub fn blob_id(data: &[u8]) -> Result<ObjectId> {
    gix_object::compute_hash(gix_hash::Kind::Sha1, Kind::Blob, data).map_err(Error::invalid)
}

/// Hashes a whole file, and rewinds it.
pub(crate) fn identify(file: &mut std::fs::File) -> Result<BlobRef> {
    let (size, mut chunk) = (file.metadata()?.len(), vec![0; CHUNK_BYTES]);
    let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha1);
    hasher.update(&gix_object::encode::loose_header(Kind::Blob, size));
    file.rewind()?;
    while let length @ 1.. = file.read(&mut chunk)? {
        hasher.update(&chunk[..length]);
    }
    file.rewind()?;
    Ok(BlobRef { id: hasher.try_finalize().map_err(Error::invalid)?, size })
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Blob {
    pub id: ObjectId,
    pub data: Bytes,
}

impl Blob {
    pub fn new(data: impl Into<Bytes>) -> Result<Self> {
        let data = data.into();
        Ok(Self { id: blob_id(&data)?, data })
    }

    pub fn reference(&self) -> BlobRef {
        BlobRef { id: self.id, size: self.data.len() as u64 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlobRef {
    pub id: ObjectId,
    pub size: u64,
}

impl BlobRef {
    pub(crate) fn fits_row(&self) -> bool {
        self.size <= ROW_LIMIT
    }

    /// What this counts for against [`PAGE_BYTES`].
    pub(crate) fn page_bytes(&self) -> usize {
        BLOB_OVERHEAD + if self.fits_row() { self.size as usize } else { 0 }
    }
}

/// What a blob's row says of its bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Content {
    Inline(Bytes),
    /// The location in the project's part of the object store.
    Shelved(String),
}

impl Content {
    pub fn open(self, shelf: &Shelf, range: Option<Range<u64>>) -> ByteStream {
        match (self, range) {
            (Self::Inline(data), None) => streams::once(data),
            (Self::Inline(data), Some(range)) => {
                let [start, end] = [range.start, range.end].map(|at| at.min(data.len() as u64) as usize);
                streams::once(data.slice(start..end.max(start)))
            }
            (Self::Shelved(location), range) => shelf.open(location, range),
        }
    }

    pub async fn load(self, shelf: &Shelf) -> Result<Bytes> {
        streams::gather(self.open(shelf, None)).await
    }
}

/// Reads one project's blobs, inside its actor.
#[derive(Clone)]
pub(crate) struct Blobs {
    pub db: Storage,
    pub shelf: Shelf,
}

impl Blobs {
    pub async fn content(&self, id: ObjectId) -> Result<Content> {
        let row = self.db.first(sql!("SELECT location, data FROM blobs WHERE id = ?", id.as_bytes())).await?;
        content_of(id, row.unwrap_or_default())
    }

    /// The blobs must fit in one page.
    pub async fn contents(&self, ids: &[ObjectId]) -> Result<Vec<Content>> {
        let rows = self.db.query(select("location, data", ids)).await?;
        ids.iter().zip(rows).map(|(id, row)| content_of(*id, row)).collect()
    }

    /// `None` for a blob that isn't stored.
    pub async fn sizes(&self, ids: &[ObjectId]) -> Result<Vec<Option<u64>>> {
        let mut sizes = Vec::with_capacity(ids.len());
        for page in ids.chunks(PAGE_BYTES / BLOB_OVERHEAD) {
            sizes.extend(self.db.query::<Option<u64>>(select("size", page)).await?);
        }
        Ok(sizes)
    }

    pub async fn get(&self, id: ObjectId) -> Result<Bytes> {
        self.content(id).await?.load(&self.shelf).await
    }

    pub async fn get_many(&self, ids: &[ObjectId]) -> Result<Vec<Bytes>> {
        let sized = ids.iter().zip(self.sizes(ids).await?).map(|(&id, size)| BlobRef { id, size: size.unwrap_or(0) });
        let mut all = Vec::with_capacity(ids.len());
        for page in streams::pages(sized, PAGE_BYTES, BlobRef::page_bytes) {
            for content in self.contents(&ids_of(&page)).await? {
                all.push(content.load(&self.shelf).await?);
            }
        }
        Ok(all)
    }
}

pub(crate) fn ids_of(blobs: &[BlobRef]) -> Vec<ObjectId> {
    blobs.iter().map(|blob| blob.id).collect()
}

/// One row for each id, in order.
fn select(columns: &str, ids: &[ObjectId]) -> Statement {
    let ids: Vec<_> = ids.iter().map(|id| format!("\"{id}\"")).collect();
    let query =
        format!("SELECT {columns} FROM json_each(?) AS wanted LEFT JOIN blobs ON blobs.id = unhex(wanted.value)");
    sql!(query, format!("[{}]", ids.join(",")))
}

fn content_of(id: ObjectId, (location, data): (Option<String>, Option<Bytes>)) -> Result<Content> {
    location.map(Content::Shelved).or(data.map(Content::Inline)).ok_or_else(|| missing(id))
}

pub(crate) fn missing(id: ObjectId) -> Error {
    Error::conflict(format!("the blob {id} isn't stored any more: nothing referred to it for too long. Try again"))
}
