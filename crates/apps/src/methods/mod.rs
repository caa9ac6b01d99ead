//! The methods of the Apps group, one to a file.

mod deploy_project;
mod fetch_app;
mod get_logs;
mod list_apps;
mod list_deploy_versions;
mod rollback_deploy;
mod set_app_visibility;

use wadi_actor::ActorRef;
use wadi_builder::Builder;
use wadi_catalog::{Call, Catalog, nearest};
use wadi_error::{Error, Result};
use wadi_files::Files;

use crate::{
    App, Apps,
    actor::AppActor,
    directory::{Directory, List, Listing},
    manifest::Program,
    runtime::Started,
};

const GROUP: &str = "Apps";

pub fn add(catalog: &mut Catalog, apps: &Apps, files: Files, builder: Builder) {
    catalog
        .add(deploy_project::DeployProject::new(apps.clone(), files, builder))
        .add(list_apps::ListApps(apps.clone()))
        .add(fetch_app::FetchApp(apps.clone()))
        .add(get_logs::GetLogs(apps.clone()))
        .add(list_deploy_versions::ListDeployVersions(apps.clone()))
        .add(rollback_deploy::RollbackDeploy(apps.clone()))
        .add(set_app_visibility::SetAppVisibility(apps.clone()));
}

impl Apps {
    /// An app of the caller's workspace. Another workspace's is as good as absent.
    async fn owned(&self, call: &Call, slug: &str) -> Result<Listing> {
        if let Some(route) = self.router.find(slug).await?
            && route.listing.app.workspace == *call.workspace()
        {
            return Ok(route.listing.clone());
        }
        let own = self.listings(call).await?;
        let of_project = own.iter().find(|listing| listing.project == slug).map(|listing| listing.app.slug.as_str());
        let hint = match of_project.or_else(|| nearest(slug, own.iter().map(|listing| listing.app.slug.as_str()))) {
            Some(name) => format!("did you mean {name:?}?"),
            None => "deploy_project makes one, and list_apps shows them".into(),
        };
        Err(Error::not_found(format!("there is no app named {slug:?}; {hint}")))
    }

    async fn listings(&self, call: &Call) -> Result<Vec<Listing>> {
        Directory::of(&self.services.actors).ask(List(call.workspace().clone())).await
    }

    fn actor(&self, app: &App) -> ActorRef<AppActor> {
        AppActor::of(&self.services.actors, &app.workspace, &app.slug)
    }

    /// Starts a version's Worker, if it has one, before anything is switched to it.
    async fn try_out(&self, call: &Call, program: Option<&Program>) -> Result<Option<Started>> {
        let Some(program) = program else { return Ok(None) };
        call.progress("Starting the Worker");
        let blobs = self.services.blobs(call.workspace());
        cancellable(call, self.services.pool.start(&blobs, program)).await.map(Some)
    }
}

async fn cancellable<T>(call: &Call, work: impl Future<Output = Result<T>>) -> Result<T> {
    call.cancel.run_until_cancelled(work).await.unwrap_or_else(|| Err(Error::cancelled("the call was stopped")))
}

/// A page's size, from an optional `limit` argument.
fn page_size(limit: Option<usize>) -> Result<usize> {
    match limit.unwrap_or(100) {
        size @ 1..=1000 => Ok(size),
        size => Err(Error::invalid(format!("limit must be from 1 to 1000, not {size}"))),
    }
}
