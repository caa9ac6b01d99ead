//! Zip and tar archives, in and out.

mod export;
mod import;
mod unpack;

pub use export::ArchiveFormat;
pub use import::{ImportOptions, Imported};
