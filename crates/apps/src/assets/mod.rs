//! Serves a version's static files, with no Worker involved.

mod routing;

use std::{collections::HashMap, sync::Arc};

use axum::{body::Body, response::IntoResponse};
use bytes::Bytes;
use http::{HeaderMap, Method, Response, StatusCode, header, request::Parts};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wadi_error::{Error, Result};

use self::routing::{File, Found};
use crate::{
    blobs::{Blobs, Hash},
    manifest::{Asset, AssetTable},
};

/// Larger files are streamed from the object store each time.
const MAX_CACHED_FILE_BYTES: u64 = 1 << 20;

/// The memory that all apps share for their small files, one permit a byte.
#[derive(Clone)]
pub struct CacheBudget(Arc<Semaphore>);

impl Default for CacheBudget {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(64 << 20)))
    }
}

pub struct Assets {
    table: AssetTable,
    blobs: Blobs,
    budget: CacheBudget,
    cached: Mutex<HashMap<Hash, (Bytes, OwnedSemaphorePermit)>>,
}

impl Assets {
    pub fn new(table: AssetTable, blobs: Blobs, budget: CacheBudget) -> Self {
        Self { table, blobs, budget, cached: Mutex::default() }
    }

    pub fn yields_to_worker(&self, request: &Parts) -> bool {
        let is_navigation = request.headers.get("sec-fetch-mode").is_some_and(|mode| mode == "navigate");
        self.table.yields_to_worker(request.uri.path(), is_navigation)
    }

    pub async fn respond(&self, request: &Parts) -> Result<Response<Body>> {
        match self.table.find(request.uri.path()) {
            None => Ok((StatusCode::NOT_FOUND, "Not found\n").into_response()),
            Some(_) if !matches!(request.method, Method::GET | Method::HEAD) => {
                Ok((StatusCode::METHOD_NOT_ALLOWED, [(header::ALLOW, "GET, HEAD")]).into_response())
            }
            Some(Found::Redirect(path)) => {
                let location = request.uri.query().map_or(path.clone(), |query| format!("{path}?{query}"));
                Ok((StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, location)]).into_response())
            }
            Some(Found::File(file)) => self.send(request, StatusCode::OK, file).await,
            Some(Found::ErrorPage(file)) => self.send(request, StatusCode::NOT_FOUND, file).await,
        }
    }

    async fn send(&self, request: &Parts, status: StatusCode, (path, asset): File<'_>) -> Result<Response<Body>> {
        let etag = format!("\"{}\"", asset.hash.0);
        // Browsers ask each time, so a deploy shows at once, and no cache answers for a private app.
        let head = Response::builder().header(header::ETAG, &etag);
        let head = head.header(header::CACHE_CONTROL, "max-age=0, must-revalidate");
        let response = if status == StatusCode::OK && is_fresh(&request.headers, &etag) {
            head.status(StatusCode::NOT_MODIFIED).body(Body::empty())
        } else {
            let body = if request.method == Method::HEAD { Body::empty() } else { self.content(asset).await? };
            let head = head.status(status).header(header::CONTENT_TYPE, content_type(path));
            head.header(header::CONTENT_LENGTH, asset.size).body(body)
        };
        response.map_err(Error::internal)
    }

    async fn content(&self, asset: &Asset) -> Result<Body> {
        if asset.size > MAX_CACHED_FILE_BYTES {
            return self.blobs.stream(&asset.hash).await;
        }
        if let Some((bytes, _)) = self.cached.lock().get(&asset.hash) {
            return Ok(bytes.clone().into());
        }
        let bytes = self.blobs.read(&asset.hash).await?;
        if let Ok(room) = self.budget.0.clone().try_acquire_many_owned(bytes.len() as u32) {
            self.cached.lock().insert(asset.hash.clone(), (bytes.clone(), room));
        }
        Ok(bytes.into())
    }
}

fn is_fresh(headers: &HeaderMap, etag: &str) -> bool {
    let lists = headers.get_all(header::IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    lists.flat_map(|list| list.split(',')).map(str::trim).any(|tag| tag == "*" || tag.trim_start_matches("W/") == etag)
}

fn content_type(path: &str) -> String {
    let guess = mime_guess::from_path(path).first_raw().unwrap_or("application/octet-stream");
    if guess.starts_with("text/") { format!("{guess}; charset=utf-8") } else { guess.into() }
}
