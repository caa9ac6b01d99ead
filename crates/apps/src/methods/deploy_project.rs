use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::OwnedMutexGuard;
use wadi_actor::WorkspaceId;
use wadi_builder::{Builder, D1Database};
use wadi_catalog::{Call, Effect, Method};
use wadi_error::{Context, Result};
use wadi_files::{Files, history::Author};

use super::cancellable;
use crate::{
    Apps,
    actor::{AddVersion, AppActor, CompareMigrations},
    bindings::d1::{Database, Migrate},
    blobs::Hash,
    directory::{Change, Directory, Live, Reserve},
    manifest::{AssetTable, Manifest, Program},
    release::Release,
};

pub struct DeployProject {
    apps: Apps,
    files: Files,
    builder: Builder,
    turns: Mutex<HashMap<(WorkspaceId, String), Weak<Turn>>>,
}

type Turn = tokio::sync::Mutex<()>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    /// Only check that the project builds and its Worker starts. Nothing goes live, and no migration runs.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    app: String,
    url: String,
    /// Null after a dry run.
    version: Option<u64>,
    /// The D1 migrations that this deploy applied.
    migrations: Vec<String>,
    /// What the deploy left undone, and how to put it right.
    warnings: Vec<String>,
}

#[derive(Default)]
struct Migrated {
    migrations: Vec<String>,
    warnings: Vec<String>,
}

impl Method for DeployProject {
    const NAME: &str = "deploy_project";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Build a project and put it live as an app. This installs its dependencies, runs its \
        build script, bundles the Worker named in wrangler.jsonc and applies new D1 migrations. A folder with only \
        an index.html deploys too. If a step fails, the error says why and the running version stays up.";
    const EXAMPLE: &str = r#"{"project": "shop"}"#;
    const KEYWORDS: &str = "publish ship release host compile wrangler";
    const EFFECT: Effect = Effect::Write;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, Args { project, dry_run }: Args) -> Result<Output> {
        let (apps, workspace) = (&self.apps, call.workspace());
        let (actors, blobs) = (&apps.services.actors, &apps.services.blobs(workspace));
        let _turn = cancellable(call, async { Ok(self.turn(workspace, &project).await) }).await?;

        let mut build = self.builder.build(call, &project).await?;
        let program = cancellable(call, Program::store(blobs, &build)).await?;
        let (started, assets) = tokio::try_join!(
            apps.try_out(call, program.as_ref()),
            cancellable(call, async { if dry_run { Ok(None) } else { AssetTable::store(blobs, &build).await } }),
        )?;
        let reserve = Reserve { workspace: workspace.clone(), project: project.clone(), dry_run };
        let slug = Directory::of(actors).call(reserve).await?;
        if dry_run {
            return Ok(Output {
                url: apps.url(&slug),
                app: slug,
                version: None,
                migrations: Vec::new(),
                warnings: Vec::new(),
            });
        }

        // Migrations can't be undone, so they come as late as they can.
        let manifest = Manifest { program, assets };
        let (hash, commit) = tokio::try_join!(manifest.store(blobs), self.commit(call, &project, &slug))?;
        let Migrated { migrations, warnings } =
            self.migrate(call, &slug, std::mem::take(&mut build.config.d1_databases)).await?;
        let version =
            AppActor::of(actors, workspace, &slug).call(AddVersion { manifest: hash.clone(), commit }).await?;
        let release = Release::new(&apps.services, workspace, &slug, version, manifest).with_worker(started);
        apps.router.update(&slug, Change::Live(Live { version, manifest: hash }), Some(release)).await?;
        Ok(Output { url: apps.url(&slug), app: slug, version: Some(version), migrations, warnings })
    }
}

impl DeployProject {
    pub fn new(apps: Apps, files: Files, builder: Builder) -> Self {
        Self { apps, files, builder, turns: Mutex::default() }
    }

    /// A project's deploys run one at a time, so that an older build never replaces a newer one.
    fn turn(&self, workspace: &WorkspaceId, project: &str) -> impl Future<Output = OwnedMutexGuard<()>> {
        let mut turns = self.turns.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let known = turns.entry((workspace.clone(), project.into())).or_default();
        let turn = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&turn);
        turn.lock_owned()
    }

    async fn commit(&self, call: &Call, project: &str, slug: &str) -> Result<Option<String>> {
        let project = self.files.project(call.workspace(), project)?;
        Ok(project.commit(&format!("Deploy {slug}"), &Author::from(&call.caller)).await?.commit)
    }

    async fn migrate(&self, call: &Call, slug: &str, databases: Vec<D1Database>) -> Result<Migrated> {
        let mut outcome = Migrated::default();
        for D1Database { name, migrations_table: table, migrations, .. } in databases {
            if !migrations.is_empty() {
                call.progress(&format!("Migrating the database {name}"));
                let database = Database::of(&self.apps.services.actors, call.workspace(), slug, &name);
                let hashes = migrations.iter().map(|file| (file.name.clone(), Hash::of(file.sql.as_bytes()))).collect();
                let migrated = database.call(Migrate { table, migrations }).await;
                let applied = migrated.context(format!("the database {name:?} was left unchanged"))?;
                outcome.migrations.extend_from_slice(&applied);
                let app = AppActor::of(&self.apps.services.actors, call.workspace(), slug);
                let edited = app.call(CompareMigrations { database: name, hashes, applied }).await?;
                outcome.warnings.extend(edited.iter().map(|name| edited_too_late(name)));
            }
        }
        Ok(outcome)
    }
}

fn edited_too_late(migration: &str) -> String {
    format!(
        "{migration} was edited after it ran, so the database doesn't have the change: a migration runs only once. \
         Undo the edit, put the change in a new migration file, and deploy again."
    )
}
