//! The life of a running Worker, which ends when it is idle, replaced, stuck or dead.

use std::{sync::Arc, time::Duration};

use axum::body::Body;
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use wadi_actor::ActorRef;

use super::{
    logs::LogBuffer,
    socket::Socket,
    workerd::{Workerd, describe},
};
use crate::{
    actor::{AppActor, AppendLogs, Level},
    bindings::Bindings,
    limits::Limits,
};

/// How long `ctx.waitUntil` work may go on after a response, on Cloudflare and in a replaced version here.
const BACKGROUND_WORK: Duration = Duration::from_secs(30);
/// A replaced version's streams and WebSockets are closed after this long.
const DRAIN: Duration = Duration::from_secs(600);
/// The connections that a burst of requests opened are closed this long after it.
const KEEP_CONNECTION: Duration = Duration::from_secs(3);
const LOG_INTERVAL: Duration = Duration::from_secs(1);

/// The version of an app that a process serves.
pub struct Assignment {
    pub app: ActorRef<AppActor>,
    pub version: u64,
    pub bindings: Arc<Bindings>,
    /// Fires when no new request will come for this version.
    pub retired: CancellationToken,
}

pub struct Worker {
    pub(super) assignment: Assignment,
    pub(super) client: Client<Socket, Body>,
    usage: Mutex<Usage>,
    /// Once this has fired, there are no new leases.
    stopping: CancellationToken,
    pub(super) logs: Arc<LogBuffer>,
    storing_logs: tokio::sync::Mutex<()>,
}

struct Usage {
    open: usize,
    last_active: Instant,
    has_served: bool,
}

/// Keeps a Worker from being stopped as idle.
pub struct Lease(pub Arc<Worker>);

impl Drop for Lease {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        usage.open -= 1;
        usage.last_active = Instant::now();
    }
}

impl Worker {
    pub(super) fn start(workerd: &Workerd, assignment: Assignment) -> Lease {
        let mut client = Client::builder(TokioExecutor::new());
        client.pool_idle_timeout(KEEP_CONNECTION).pool_timer(TokioTimer::new());
        Lease(Arc::new(Self {
            assignment,
            client: client.build(workerd.socket.clone()),
            usage: Mutex::new(Usage { open: 1, last_active: Instant::now(), has_served: false }),
            stopping: CancellationToken::new(),
            logs: workerd.logs.clone(),
            storing_logs: tokio::sync::Mutex::new(()),
        }))
    }

    pub fn lease(self: Arc<Self>) -> Option<Lease> {
        let mut usage = self.usage.lock();
        if self.stopping.is_cancelled() {
            return None;
        }
        usage.open += 1;
        drop(usage);
        Some(Lease(self))
    }

    pub(super) fn note_request(&self) {
        self.usage.lock().has_served = true;
    }

    /// `None` while it has a request, or is already stopping.
    pub(super) fn idle_since(&self) -> Option<Instant> {
        let usage = self.usage.lock();
        (usage.open == 0 && !self.stopping.is_cancelled()).then_some(usage.last_active)
    }

    pub(super) fn stop_if_idle(&self) -> bool {
        let usage = self.usage.lock();
        if usage.open == 0 {
            self.stopping.cancel();
        }
        usage.open == 0
    }

    /// Looks after the process, and returns once it is gone and its last words are in the buffer.
    pub(super) async fn supervise(&self, workerd: Workerd, limits: Limits) {
        let fault = tokio::select! {
            () = self.stopping.cancelled() => None,
            () = self.stop_when_idle_for(limits.idle) => None,
            () = self.drain_when_retired() => None,
            end = workerd.process.wait() => Some(describe(end)),
            () = stuck(&workerd.socket, limits.busy) => Some(format!(
                "its code ran for {} s without a pause, as an endless loop would", limits.busy.as_secs()
            )),
            never = self.assignment.bindings.clone().serve(&workerd.bindings) => match never {},
        };
        self.stopping.cancel();
        if let Some(fault) = fault {
            self.logs.add(Level::Error, format!("The app was stopped: {fault}. The next request starts it again."));
        }
        workerd.process.kill();
        let _ = workerd.process.wait().await;
    }

    async fn stop_when_idle_for(&self, time: Duration) {
        loop {
            match self.idle_since() {
                Some(since) if since.elapsed() >= time && self.stop_if_idle() => return,
                since => sleep_until(since.unwrap_or_else(Instant::now) + time).await,
            }
        }
    }

    async fn drain_when_retired(&self) {
        self.assignment.retired.cancelled().await;
        let has_served = self.usage.lock().has_served;
        if has_served || !self.stop_if_idle() {
            let _ = timeout(DRAIN, self.stop_when_idle_for(BACKGROUND_WORK)).await;
        }
    }

    /// Stores log lines in batches, until the Worker stops.
    pub(super) async fn keep_logs(&self) {
        let batch_is_due = || async {
            self.logs.added().await;
            sleep(LOG_INTERVAL).await;
        };
        while self.stopping.run_until_cancelled(batch_is_due()).await.is_some() {
            self.store_logs().await;
        }
    }

    /// When this returns, every line that was printed before it began has been stored.
    pub(super) async fn store_logs(&self) {
        let _in_order = self.storing_logs.lock().await;
        let (Assignment { app, version, .. }, lines) = (&self.assignment, self.logs.take());
        if !lines.is_empty()
            && let Err(error) = app.call(AppendLogs { version: *version, lines }).await
        {
            tracing::warn!("can't store the logs of {}: {error}", app.id());
        }
    }
}

/// Resolves when workerd's one event loop hasn't turned for `limit`.
async fn stuck(socket: &Socket, limit: Duration) {
    let pause = limit / 10;
    let answer = || async {
        while socket.ping().await.is_err() {
            sleep(pause).await;
        }
    };
    loop {
        sleep(pause).await;
        if timeout(limit, answer()).await.is_err() {
            return;
        }
    }
}
