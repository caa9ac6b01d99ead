//! What a build gives.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::Config;

/// A finished build. Its files are regular ones in a folder that no sandbox can reach, and go when it is dropped.
#[derive(Debug)]
pub struct Build {
    pub config: Config,
    /// The Worker's modules, the main one first. Empty for an app of static assets alone.
    pub modules: Vec<Module>,
    /// Sorted by path.
    pub assets: Vec<Asset>,
    pub(crate) _staging: TempDir,
}

#[derive(Clone, Debug)]
pub struct Module {
    /// What other modules import it by, such as `index.js` or `assets/chunk.js`. It is data, not a path to write to.
    pub name: String,
    pub kind: ModuleKind,
    pub file: PathBuf,
    pub size: u64,
}

/// The names are those of `rules` in `wrangler.jsonc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ModuleKind {
    #[serde(rename = "ESModule")]
    EsModule,
    #[serde(rename = "CommonJS")]
    CommonJs,
    #[serde(rename = "CompiledWasm")]
    Wasm,
    Text,
    Data,
}

#[derive(Clone, Debug)]
pub struct Asset {
    /// Relative to the assets folder, with no leading slash and no escaping: `img/a b.png`.
    pub path: String,
    pub file: PathBuf,
    pub size: u64,
}
