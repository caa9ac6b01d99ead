//! The embedded web page.

use axum::Router;

pub fn router<S: Clone + Send + Sync + 'static>(_apps_origin: &str) -> Router<S> {
    Router::new()
}
