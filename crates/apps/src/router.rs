//! The directory's entries for apps that are in use, kept in memory so that a request calls no actor.
//!
//! Every change to the directory goes through here, and has reached memory by the time it returns.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::RwLock;
use tokio::sync::OnceCell;
use tokio_util::task::AbortOnDropHandle;
use wadi_error::{Error, Result};

use crate::{
    Services,
    directory::{Change, Directory, Find, Listing, Update},
    manifest::Manifest,
    release::Release,
};

pub struct Router {
    services: Services,
    idle: Duration,
    routes: RwLock<HashMap<String, Kept>>,
    /// Held to write while the directory changes, and to read while it is copied, so no stale copy is ever kept.
    changes: tokio::sync::RwLock<()>,
}

struct Kept {
    route: Arc<Route>,
    _expiry: AbortOnDropHandle<()>,
}

pub struct Route {
    pub listing: Listing,
    /// Loaded by the first visitor who is let in.
    release: Arc<OnceCell<Arc<Release>>>,
    used: AtomicBool,
}

impl Router {
    pub fn new(services: Services, idle: Duration) -> Arc<Self> {
        Arc::new(Self { services, idle, routes: RwLock::default(), changes: tokio::sync::RwLock::new(()) })
    }

    pub async fn find(self: &Arc<Self>, slug: &str) -> Result<Option<Arc<Route>>> {
        if let Some(Kept { route, .. }) = self.routes.read().get(slug) {
            route.used.store(true, Relaxed);
            return Ok(Some(route.clone()));
        }
        let _unchanging = self.changes.read().await;
        let listing = Box::pin(Directory::of(&self.services.actors).ask(Find(slug.into()))).await?;
        Ok(listing.map(|listing| self.keep(listing, None)))
    }

    pub async fn release(&self, route: &Route) -> Result<Arc<Release>> {
        let Listing { app, live, .. } = &route.listing;
        let load = || {
            Box::pin(async {
                let manifest = Manifest::load(&self.services.blobs(&app.workspace), &live.manifest).await?;
                Ok(Arc::new(Release::new(&self.services, &app.workspace, &app.slug, live.version, manifest)))
            })
        };
        route.release.get_or_try_init(load).await.cloned()
    }

    /// `release` is the version that the change makes live, if it does.
    pub async fn update(self: &Arc<Self>, slug: &str, change: Change, release: Option<Release>) -> Result<Listing> {
        let (router, slug) = (self.clone(), slug.to_owned());
        // A task of its own, so that a caller who gives up can't leave memory behind the directory.
        let update = tokio::spawn(async move {
            let _changing = router.changes.write().await;
            let updated = Directory::of(&router.services.actors).call(Update { slug: slug.clone(), change }).await;
            match &updated {
                Ok(listing) => drop(router.keep(listing.clone(), release)),
                // It may have been committed all the same.
                Err(_) => drop(router.routes.write().remove(&slug)),
            }
            updated
        });
        update.await.map_err(Error::internal)?
    }

    fn keep(self: &Arc<Self>, listing: Listing, release: Option<Release>) -> Arc<Route> {
        let mut routes = self.routes.write();
        let slug = listing.app.slug.clone();
        let release = match (release, routes.get(&slug)) {
            (None, Some(old)) => old.route.release.clone(),
            (release, _) => Arc::new(OnceCell::new_with(release.map(Arc::new))),
        };
        let route = Arc::new(Route { listing, release, used: AtomicBool::new(false) });
        let expiry = AbortOnDropHandle::new(tokio::spawn(self.clone().forget_when_idle(slug.clone())));
        routes.insert(slug, Kept { route: route.clone(), _expiry: expiry });
        route
    }

    async fn forget_when_idle(self: Arc<Self>, slug: String) {
        loop {
            tokio::time::sleep(self.idle).await;
            let mut routes = self.routes.write();
            let Entry::Occupied(kept) = routes.entry(slug.clone()) else { return };
            let route = &kept.get().route;
            if !route.used.swap(false, Relaxed) && !route.release.get().is_some_and(|release| release.is_awake()) {
                kept.remove();
                return;
            }
        }
    }
}
