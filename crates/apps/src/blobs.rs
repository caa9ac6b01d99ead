//! The modules, assets and manifests of versions, in the object store under their hashes.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use object_store::{GetResult, ObjectStore, ObjectStoreExt, path::Path};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use wadi_actor::WorkspaceId;
use wadi_error::{Error, Result};
use wadi_files::store_error;

/// SHA-256, in hexadecimal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Hash(pub String);

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(hex::encode(digest(&SHA256, bytes)))
    }
}

/// One workspace's blobs.
#[derive(Clone)]
pub struct Blobs {
    pub store: Arc<dyn ObjectStore>,
    pub workspace: WorkspaceId,
}

impl Blobs {
    fn path(&self, hash: &Hash) -> Path {
        Path::from_iter([self.workspace.as_str(), &hash.0])
    }

    pub async fn put(&self, bytes: Bytes) -> Result<Hash> {
        let hashed = bytes.clone();
        let hashing = tokio::task::spawn_blocking(move || Hash::of(&hashed));
        let hash = hashing.await.map_err(Error::internal)?;
        let path = self.path(&hash);
        match self.store.head(&path).await {
            Err(object_store::Error::NotFound { .. }) => self.store.put(&path, bytes.into()).await.map(drop),
            found => found.map(drop),
        }
        .map_err(store_error)?;
        Ok(hash)
    }

    async fn open(&self, hash: &Hash) -> Result<GetResult> {
        self.store.get(&self.path(hash)).await.map_err(store_error)
    }

    pub async fn read(&self, hash: &Hash) -> Result<Bytes> {
        self.open(hash).await?.bytes().await.map_err(store_error)
    }

    pub async fn stream(&self, hash: &Hash) -> Result<Body> {
        Ok(Body::from_stream(self.open(hash).await?.into_stream()))
    }
}
