//! Turns a project into a Worker and its static assets, in a sandbox.

mod config;
mod output;

pub use config::{AssetSettings, Config, D1Database, HtmlHandling, Migration, NotFoundHandling, RunWorkerFirst};
pub use output::{Asset, Build, Module, ModuleKind};
