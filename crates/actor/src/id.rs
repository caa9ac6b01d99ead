//! The names of workspaces and actors.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Serialize};

/// `bytes` bytes from a cryptographic generator, in hexadecimal. Fit for ids and for secrets.
pub fn random_hex(bytes: usize) -> String {
    let mut random = vec![0u8; bytes];
    rand::fill(&mut random[..]);
    hex::encode(random)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct WorkspaceId(Arc<str>);

impl WorkspaceId {
    pub fn new(id: impl Into<Arc<str>>) -> Self {
        Self(id.into())
    }

    pub fn random() -> Self {
        Self::new(random_hex(8))
    }

    /// Where the actors that serve the whole server live, such as the directory of app names.
    pub fn server() -> Self {
        Self::new("server")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ActorId {
    pub workspace: WorkspaceId,
    pub kind: Arc<str>,
    pub key: Arc<str>,
}

impl fmt::Display for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.kind, self.key)
    }
}
