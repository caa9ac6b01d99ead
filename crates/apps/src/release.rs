//! One version of an app, ready to answer requests.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use axum::body::Body;
use http::{Request, Response};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
use wadi_actor::{WorkspaceId, now_ms};
use wadi_error::{Error, Result};

use crate::{
    Services,
    actor::{AppActor, AppendLogs, Level, LogLine},
    assets::Assets,
    bindings::{Bindings, d1::Database},
    manifest::{Manifest, Program},
    notice,
    runtime::{Assignment, Lease, Started, Worker, forward},
};

/// After a failed start, requests fail at once for this long, so that those who were waiting don't each try again.
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// Dropping it retires its Worker, which then finishes what it has begun.
pub struct Release {
    services: Services,
    workspace: WorkspaceId,
    slug: String,
    pub version: u64,
    program: Option<Program>,
    assets: Option<Arc<Assets>>,
    state: Mutex<State>,
    retired: CancellationToken,
}

#[derive(Default)]
struct State {
    worker: Weak<Worker>,
    failed_at: Option<Instant>,
}

impl Release {
    pub fn new(services: &Services, workspace: &WorkspaceId, slug: &str, version: u64, manifest: Manifest) -> Self {
        let assets = |table| Arc::new(Assets::new(table, services.blobs(workspace), services.asset_cache.clone()));
        Self {
            services: services.clone(),
            workspace: workspace.clone(),
            slug: slug.into(),
            version,
            program: manifest.program,
            assets: manifest.assets.map(assets),
            state: Mutex::default(),
            retired: CancellationToken::new(),
        }
    }

    /// Takes over the process that showed that this version starts.
    pub fn with_worker(mut self, started: Option<Started>) -> Self {
        if let Some(started) = started {
            self.state.get_mut().worker = Arc::downgrade(&self.assign(started).0);
        }
        self
    }

    pub fn is_awake(&self) -> bool {
        self.state.try_lock().map_or(true, |state| state.worker.strong_count() > 0)
    }

    pub async fn serve(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let program = match (&self.assets, &self.program) {
            (Some(assets), program) if program.is_none() || !assets.yields_to_worker(&head) => {
                return assets.respond(&head).await;
            }
            (_, program) => program.as_ref().ok_or_else(|| Error::not_found("this version has no Worker or files"))?,
        };
        let Some(lease) = self.lease(program).await? else {
            return Ok(notice::unavailable("the app couldn't be started"));
        };
        drop(self);
        forward(lease, Request::from_parts(head, body)).await
    }

    /// `None` if the Worker can't be started.
    async fn lease(&self, program: &Program) -> Result<Option<Lease>> {
        let mut state = self.state.lock().await;
        if let Some(lease) = state.worker.upgrade().and_then(Worker::lease) {
            return Ok(Some(lease));
        }
        if state.failed_at.is_none_or(|at| at.elapsed() > RETRY_AFTER) {
            match Box::pin(self.services.pool.start(&self.services.blobs(&self.workspace), program)).await {
                Ok(started) => {
                    let lease = self.assign(started);
                    state.worker = Arc::downgrade(&lease.0);
                    return Ok(Some(lease));
                }
                Err(error) => {
                    Box::pin(self.log_error(error)).await?;
                    state.failed_at = Some(Instant::now());
                }
            }
        }
        Ok(None)
    }

    fn assign(&self, started: Started) -> Lease {
        let Self { services: Services { actors, pool, .. }, workspace, slug, .. } = self;
        let databases = self.program.iter().flat_map(|program| &program.databases);
        let databases = databases.map(|database| Database::of(actors, workspace, slug, &database.name)).collect();
        let assignment = Assignment {
            app: AppActor::of(actors, workspace, slug),
            version: self.version,
            bindings: Arc::new(Bindings::new(databases, self.assets.clone())),
            retired: self.retired.clone(),
        };
        pool.assign(started, assignment)
    }

    async fn log_error(&self, error: Error) -> Result<()> {
        let lines = vec![LogLine { at: now_ms(), level: Level::Error, message: error.message }];
        let app = AppActor::of(&self.services.actors, &self.workspace, &self.slug);
        app.call(AppendLogs { version: self.version, lines }).await
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        self.retired.cancel();
    }
}
