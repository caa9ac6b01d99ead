//! Deploys projects as apps, and serves them.
//!
//! A version is a manifest in the object store that names its modules and files by hash. The directory says which
//! version of each app is live, the app's actor keeps its history and logs, and each D1 database is an actor of its
//! own. Everything else (routes, releases, processes, the scratch folder) exists only while an app is in use.

mod actor;
mod assets;
mod bindings;
mod blobs;
mod directory;
mod limits;
mod manifest;
mod methods;
mod notice;
mod release;
mod router;
mod runtime;
mod slug;

use std::{path::PathBuf, sync::Arc};

use axum::body::Body;
use http::{Request, Response};
use object_store::ObjectStore;
use serde::{Deserialize, Serialize};
use wadi_actor::{Actors, WorkspaceId};
use wadi_builder::Builder;
use wadi_catalog::Catalog;
use wadi_error::{Error, Result};
use wadi_files::Files;

use crate::{
    actor::AppActor, assets::CacheBudget, bindings::d1::Database, blobs::Blobs, directory::Directory, limits::Limits,
    router::Router, runtime::Pool,
};

pub struct AppsConfig {
    pub data_dir: PathBuf,
    /// The port in apps' URLs.
    pub port: u16,
}

/// What the edge needs to decide whether to let a visitor in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct App {
    pub slug: String,
    pub workspace: WorkspaceId,
    pub public: bool,
}

#[derive(Clone)]
pub struct Apps {
    services: Services,
    router: Arc<Router>,
    port: u16,
}

/// What all apps share.
#[derive(Clone)]
struct Services {
    actors: Actors,
    store: Arc<dyn ObjectStore>,
    pool: Arc<Pool>,
    asset_cache: CacheBudget,
}

impl Services {
    fn blobs(&self, workspace: &WorkspaceId) -> Blobs {
        Blobs { store: self.store.clone(), workspace: workspace.clone() }
    }
}

impl Apps {
    pub fn install(
        actors: &Actors,
        catalog: &mut Catalog,
        files: Files,
        builder: Builder,
        config: AppsConfig,
    ) -> Result<Self> {
        actors.register::<Directory>(());
        actors.register::<AppActor>(());
        actors.register::<Database>(());
        let limits = Limits::from_env()?;
        let services = Services {
            actors: actors.clone(),
            store: files.object_store("apps"),
            pool: Pool::new(config.data_dir.join("running-apps"), limits, catalog.meter().clone())?,
            asset_cache: CacheBudget::default(),
        };
        let apps = Self { router: Router::new(services.clone(), limits.idle), services, port: config.port };
        methods::add(catalog, &apps, files, builder);
        Ok(apps)
    }

    /// The deployed app with this name, in any workspace.
    pub async fn resolve(&self, slug: &str) -> Result<Option<App>> {
        Ok(self.router.find(slug).await?.map(|route| route.listing.app.clone()))
    }

    /// Answers a visitor who has been let in. The request must hold none of Wadi's credentials.
    pub async fn serve(&self, app: &App, request: Request<Body>) -> Response<Body> {
        self.respond(app, request).await.unwrap_or_else(notice::failure)
    }

    async fn respond(&self, app: &App, request: Request<Body>) -> Result<Response<Body>> {
        let route = self.router.find(&app.slug).await?.ok_or_else(|| Error::not_found("there is no such app"))?;
        let release = self.router.release(&route).await?;
        drop(route);
        release.serve(request).await
    }

    pub fn url(&self, slug: &str) -> String {
        format!("http://{slug}.localhost:{}/", self.port)
    }
}
