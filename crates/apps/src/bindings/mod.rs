//! The server behind a Worker's bindings. Each process has its own socket, which reaches only its own app's things.

pub mod d1;

use std::{convert::Infallible, sync::Arc, time::Duration};

use axum::{body::Body, response::IntoResponse};
use http::{Method, Request, Response, StatusCode};
use http_body_util::BodyExt;
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::{net::UnixListener, sync::Semaphore, task::JoinSet};
use wadi_actor::ActorRef;
use wadi_error::{Error, Result};

use self::d1::Database;
use crate::{assets::Assets, notice::failure};

/// workerd sets this on each request, to one of the names below.
pub const SERVICE_HEADER: &str = "wadi-service";
pub const ASSETS: &str = "assets";
pub const CACHE: &str = "cache";
/// Followed by the binding's position.
pub const D1: &str = "d1-";

/// More connections wait in the socket's backlog, so an app can't use up the server's descriptors.
const MAX_CONNECTIONS: usize = 64;
/// Only this many stay open between requests, or idle ones could block those that wait.
const MAX_KEPT_CONNECTIONS: usize = 32;
/// Each query may hold a request and a result of several megabytes.
const MAX_QUERIES: usize = 4;

pub struct Bindings {
    databases: Vec<ActorRef<Database>>,
    assets: Option<Arc<Assets>>,
    queries: Semaphore,
}

impl Bindings {
    pub fn new(databases: Vec<ActorRef<Database>>, assets: Option<Arc<Assets>>) -> Self {
        Self { databases, assets, queries: Semaphore::new(MAX_QUERIES) }
    }

    pub async fn serve(self: Arc<Self>, listener: &UnixListener) -> Infallible {
        let mut connections = JoinSet::new();
        loop {
            if connections.len() == MAX_CONNECTIONS {
                connections.join_next().await;
            }
            let Ok((stream, _)) = listener.accept().await else {
                // The server is out of descriptors, for now.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            while connections.try_join_next().is_some() {}
            let bindings = self.clone();
            let service = service_fn(move |request| {
                let bindings = bindings.clone();
                async move { Ok::<_, Infallible>(bindings.respond(request).await.unwrap_or_else(failure)) }
            });
            let keep = connections.len() < MAX_KEPT_CONNECTIONS;
            connections.spawn(http1::Builder::new().keep_alive(keep).serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn respond(&self, request: Request<Incoming>) -> Result<Response<Body>> {
        let service = request.headers().get(SERVICE_HEADER).and_then(|name| name.to_str().ok()).unwrap_or_default();
        let position = service.strip_prefix(D1).and_then(|position| position.parse::<usize>().ok());
        match (service, &self.assets, position.and_then(|position| self.databases.get(position))) {
            (ASSETS, Some(assets), _) => assets.respond(&request.into_parts().0).await,
            (CACHE, ..) => Ok(empty_cache(request).await),
            (_, _, Some(database)) => {
                let _turn = self.queries.acquire().await;
                Ok(d1::respond(database, request).await)
            }
            _ => Err(Error::not_found("the app has no such binding")),
        }
    }
}

/// A cache may forget at any time, and this one always has. Without it, the Cache API would throw.
async fn empty_cache(mut request: Request<Incoming>) -> Response<Body> {
    while let Some(Ok(_)) = request.body_mut().frame().await {}
    match *request.method() {
        Method::GET => (StatusCode::GATEWAY_TIMEOUT, [("cf-cache-status", "MISS")]).into_response(),
        Method::PUT => StatusCode::NO_CONTENT.into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}
