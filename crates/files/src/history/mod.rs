//! A project's git history.

use wadi_actor::{Routes, Storage};
use wadi_catalog::Catalog;
use wadi_error::Result;

use crate::{Files, actor::ProjectActor};

/// History's tables, in the project's database.
pub(crate) const SCHEMA: &[&str] = &[];
/// The tables that a fork copies, row for row.
pub(crate) const TABLES: &[&str] = &[];
/// An SQL condition on `blobs.id`: whether history needs that blob.
pub(crate) const PINNED: &str = "0";

/// What history counts for against the project's quota, beside its blobs.
pub(crate) async fn stored_bytes(_: &Storage) -> Result<u64> {
    Ok(0)
}

pub(crate) fn routes(_: &mut Routes<ProjectActor>) {}

pub(crate) fn add_methods(_: &mut Catalog, _: &Files) {}
