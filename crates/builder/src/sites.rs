//! Who may build now, and how long a build folder lives.

use std::{
    collections::HashMap,
    env, fs,
    num::NonZero,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
    thread,
    time::Duration,
};

use futures::FutureExt;
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use wadi_actor::WorkspaceId;
use wadi_catalog::Call;
use wadi_error::{Context, Error, Result};
use wadi_files::Project;
use wadi_sandbox::Folder;

use crate::site::{self, Site};

const IDLE: Duration = Duration::from_secs(120);

/// A folder lives for as long as its slot, which is held by leases and, for a while after each, by a timer.
type Slot = Mutex<Option<Site>>;

pub(crate) struct Sites {
    root: PathBuf,
    slots: parking_lot::Mutex<HashMap<(WorkspaceId, String), Weak<Slot>>>,
    running: Arc<Semaphore>,
    idle: Duration,
}

/// The sole use of a project's build folder, and one of the places for running builds.
pub(crate) struct Lease {
    site: Site,
    slot: OwnedMutexGuard<Option<Site>>,
    idle: Duration,
    _place: OwnedSemaphorePermit,
}

impl Sites {
    pub fn open(root: &Path) -> Result<Self> {
        Folder::open(root).context(root.display())?;
        for leftover in fs::read_dir(root)?.collect::<Result<Vec<_>, _>>()? {
            site::remove_soon(leftover.path());
        }
        let idle = match env::var("WADI_BUILD_IDLE_MS") {
            Ok(text) => Duration::from_millis(text.parse().map_err(Error::invalid).context("WADI_BUILD_IDLE_MS")?),
            Err(_) => IDLE,
        };
        let places = thread::available_parallelism().map_or(1, NonZero::get).clamp(2, 8);
        Ok(Self { root: root.into(), slots: Default::default(), running: Arc::new(Semaphore::new(places)), idle })
    }

    /// Callers are served in the order in which they came.
    pub async fn lease(&self, call: &Call, project: &Project) -> Result<Lease> {
        let slot = self.slot(project);
        let mut turn = Box::pin(async { (slot.lock_owned().await, self.running.clone().acquire_owned().await) });
        let (mut slot, place) = match turn.as_mut().now_or_never() {
            Some(turn) => turn,
            None => {
                call.progress("Waiting for another build");
                turn.await
            }
        };
        let site = slot.take().map_or_else(|| Site::create(&self.root), Ok)?;
        Ok(Lease { site, slot, idle: self.idle, _place: place.map_err(Error::internal)? })
    }

    fn slot(&self, project: &Project) -> Arc<Slot> {
        let mut slots = self.slots.lock();
        slots.retain(|_, slot| slot.strong_count() > 0);
        let known = slots.entry((project.workspace().clone(), project.name().into())).or_default();
        let slot = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&slot);
        slot
    }
}

impl Lease {
    pub fn site(&mut self) -> &mut Site {
        &mut self.site
    }

    /// Keeps the folder for the next build, unless it has grown too large. Blocks.
    pub fn end(mut self) {
        if self.site.is_worth_keeping() {
            *self.slot = Some(self.site);
            let (slot, idle) = (OwnedMutexGuard::mutex(&self.slot).clone(), self.idle);
            tokio::spawn(tokio::time::sleep(idle).map(|()| drop(slot)));
        }
    }
}
