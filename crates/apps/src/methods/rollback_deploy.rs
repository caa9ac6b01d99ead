use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::{Error, Result};

use super::list_apps::Summary;
use crate::{
    Apps,
    actor::ListVersions,
    directory::{Change, Live},
    manifest::Manifest,
    release::Release,
};

pub struct RollbackDeploy(pub Apps);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    app: String,
    /// From `deploy_project` or `list_deploy_versions`.
    version: u64,
}

impl Method for RollbackDeploy {
    const NAME: &str = "rollback_deploy";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Roll back a deploy: make another version of an app live, without building. \
        The app's data, its applied migrations and the project's files stay as they are.";
    const EXAMPLE: &str = r#"{"app": "shop", "version": 3}"#;
    const KEYWORDS: &str = "undo revert restore previous release";
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = Summary;

    async fn call(&self, call: &Call, Args { app: slug, version }: Args) -> Result<Summary> {
        let apps = &self.0;
        let app = apps.owned(call, &slug).await?.app;
        let found = apps.actor(&app).ask(ListVersions { before: version.saturating_add(1), limit: 1 }).await?.pop();
        let stored = found.filter(|stored| stored.version == version).ok_or_else(|| {
            Error::not_found(format!("{slug} has no version {version}; list_deploy_versions shows those that it has"))
        })?;
        let manifest = Manifest::load(&apps.services.blobs(&app.workspace), &stored.manifest).await?;
        let started = apps.try_out(call, manifest.program.as_ref()).await?;
        let release = Release::new(&apps.services, &app.workspace, &slug, version, manifest).with_worker(started);
        let change = Change::Live(Live { version, manifest: stored.manifest });
        Ok(Summary::new(apps, apps.router.update(&slug, change, Some(release)).await?))
    }
}
