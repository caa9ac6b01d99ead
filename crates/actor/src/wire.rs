//! How messages and replies are encoded. Every host uses this, so a size that passes on one passes on all.

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use wadi_error::{Error, Result};

/// A cluster host can't carry more. Larger payloads travel in pages, or as blobs.
pub const MAX_MESSAGE_BYTES: usize = 15 << 20;

pub(crate) fn encode(value: &impl Serialize) -> Result<Bytes> {
    let bytes = rmp_serde::to_vec_named(value).map_err(Error::internal)?;
    if bytes.len() > MAX_MESSAGE_BYTES {
        return Err(Error::limit(format!("a message of {} bytes is over the limit of 15 MiB", bytes.len())));
    }
    Ok(bytes.into())
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|error| Error::internal(format!("can't decode {}: {error}", name_of::<T>())))
}

/// A message is named after its type, without the module path.
pub(crate) fn name_of<M>() -> &'static str {
    let path = std::any::type_name::<M>();
    path.rsplit_once("::").map_or(path, |(_, name)| name)
}
