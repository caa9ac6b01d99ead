//! The edge: HTTP API, event streams, sign-in, app routing and the web page.

mod address;
mod app_edge;
mod auth;
mod error;
mod extract;
mod page;
mod routes;
mod services;

use axum::{
    Router, ServiceExt,
    extract::{Request, State},
    handler::Handler,
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use tokio::net::TcpListener;
use tower_service::Service;
use wadi_error::Result;

pub use self::{address::Address, services::Services};

/// Serves the console and every app, until `services.closing` fires and the open requests have ended.
pub async fn serve(listener: TcpListener, services: Services) -> Result<()> {
    let closing = services.closing.clone().cancelled_owned();
    let services = std::sync::Arc::new(services);
    let edge = by_host.with_state((routes::router(services.clone()), services));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, ServiceExt::<Request>::into_make_service(edge)).with_graceful_shutdown(closing).await?)
}

/// An app's origin reaches only that app, never the console's routes.
async fn by_host(State((mut console, services)): State<(Router, services::Shared)>, request: Request) -> Response {
    match services.address.app_named_by(request.headers()) {
        Some(app) => app_edge::serve(&services, &app, request).await,
        None => console.call(request).await.into_response(),
    }
}
