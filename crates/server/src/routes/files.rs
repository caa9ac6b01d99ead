//! Raw files, under /api/v1.

use axum::Router;

use crate::services::Shared;

pub(super) fn routes() -> Router<Shared> {
    Router::new()
}
