//! What a visitor sees when an app can't answer. Causes can quote code and paths, so they go only to the logs.

use axum::{body::Body, response::IntoResponse};
use http::{Response, StatusCode};
use wadi_error::Error;

/// For a fault that the app's own logs explain.
pub fn unavailable(what_happened: &str) -> Response<Body> {
    (StatusCode::SERVICE_UNAVAILABLE, format!("Wadi: {what_happened}; its logs say why\n")).into_response()
}

/// For a fault of the server's.
pub fn failure(error: Error) -> Response<Body> {
    tracing::error!("serving an app: {error}");
    (StatusCode::INTERNAL_SERVER_ERROR, "Wadi: the server failed; its log says why\n").into_response()
}
