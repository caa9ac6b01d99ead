//! Git smart HTTP, at the root.

use axum::Router;

use crate::services::Shared;

pub(super) fn routes() -> Router<Shared> {
    Router::new()
}
