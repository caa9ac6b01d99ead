//! Bounds the number of running Workers.

use std::{
    fs, io,
    path::PathBuf,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};
use wadi_actor::ActorId;
use wadi_catalog::{Meter, Resource};
use wadi_error::{Context, Error, Result};

use super::{Assignment, Lease, Worker, workerd::Workerd};
use crate::{blobs::Blobs, limits::Limits, manifest::Program};

const MAX_WAIT: Duration = Duration::from_secs(30);

pub struct Pool {
    limits: Limits,
    meter: Meter,
    /// Holds a folder for each running process, and nothing that has to last.
    scratch: PathBuf,
    places: Arc<Semaphore>,
    running: Mutex<Vec<Arc<Worker>>>,
}

/// A Worker that has loaded but serves nobody yet. Dropping it stops it.
pub struct Started {
    workerd: Workerd,
    place: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(scratch: PathBuf, limits: Limits, meter: Meter) -> Result<Arc<Self>> {
        match fs::remove_dir_all(&scratch) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => fs::create_dir_all(&scratch),
        }
        .context(format!("preparing {}", scratch.display()))?;
        let places = Arc::new(Semaphore::new(limits.max_awake));
        Ok(Arc::new(Self { limits, meter, scratch: std::path::absolute(scratch)?, places, running: Mutex::default() }))
    }

    pub async fn start(&self, blobs: &Blobs, program: &Program) -> Result<Started> {
        let place = timeout(MAX_WAIT, self.place()).await.map_err(|_| {
            Error::unavailable(format!("the server's {} places for awake apps are all busy", self.limits.max_awake))
        })?;
        Ok(Started { workerd: Workerd::start(&self.scratch, blobs, program, self.limits).await?, place })
    }

    /// Waits its turn, and makes room by stopping the Worker that has been idle longest.
    async fn place(&self) -> OwnedSemaphorePermit {
        let mut turn = pin!(self.places.clone().acquire_owned());
        let mut patience = Duration::ZERO;
        loop {
            if let Ok(place) = timeout(patience, &mut turn).await {
                return place.expect("the semaphore is never closed");
            }
            let running = self.running.lock();
            let idle = running.iter().filter_map(|worker| Some((worker.idle_since()?, worker)));
            let made_room = idle.min_by_key(|(since, _)| *since).is_some_and(|(_, worker)| worker.stop_if_idle());
            patience = Duration::from_millis(if made_room { 500 } else { 20 });
        }
    }

    /// Puts a started Worker to work.
    pub fn assign(self: &Arc<Self>, Started { workerd, place }: Started, assignment: Assignment) -> Lease {
        let lease = Worker::start(&workerd, assignment);
        let (pool, worker) = (self.clone(), lease.0.clone());
        self.running.lock().push(worker.clone());
        tokio::spawn(async move {
            let run = async {
                let woken = Instant::now();
                worker.supervise(workerd, pool.limits).await;
                drop(place);
                pool.meter.add(&worker.assignment.app.id().workspace, Resource::App, woken.elapsed());
            };
            tokio::join!(run, worker.keep_logs());
            worker.store_logs().await;
            pool.running.lock().retain(|other| !Arc::ptr_eq(other, &worker));
        });
        lease
    }

    /// Stores what an app's Workers have logged so far.
    pub async fn store_logs(&self, app: &ActorId) {
        let workers: Vec<_> =
            self.running.lock().iter().filter(|worker| worker.assignment.app.id() == app).cloned().collect();
        join_all(workers.iter().map(|worker| worker.store_logs())).await;
    }
}
