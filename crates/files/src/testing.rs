//! A workspace with one blank project, `p`, for tests.

use std::{sync::Arc, time::Duration};

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;
use wadi_actor::{EmbeddedHost, EmbeddedOptions, WorkspaceId};
use wadi_catalog::{Call, Caller, Catalog, View};
use wadi_error::Result;

use crate::{Change, Files, Project, Settings};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

pub(crate) struct Fixture {
    pub files: Files,
    pub call: Call,
    pub folder: TempDir,
    host: Arc<EmbeddedHost>,
}

impl Fixture {
    /// Its actors are evicted after every message, so whatever they forget to store is lost.
    pub async fn new() -> Self {
        Self::with(Settings::default(), Duration::ZERO).await
    }

    /// Its actors stay awake, which is quicker.
    pub async fn awake() -> Self {
        Self::with(Settings::default(), Duration::from_secs(600)).await
    }

    pub async fn with(settings: Settings, idle: Duration) -> Self {
        let fixture = Self::open(tempfile::tempdir().unwrap(), settings, idle).await;
        fixture.call("create_project", json!({"name": "p"})).await.unwrap();
        fixture
    }

    /// A new host on the same data.
    pub async fn restart(self) -> Self {
        self.host.shutdown().await;
        Self::open(self.folder, self.files.services.settings.clone(), Duration::ZERO).await
    }

    async fn open(folder: TempDir, settings: Settings, idle: Duration) -> Self {
        let host =
            EmbeddedHost::open(folder.path(), EmbeddedOptions { idle, ..EmbeddedOptions::default() }).await.unwrap();
        let mut catalog = Catalog::new();
        let files = Files::install_with(&host.actors(), &mut catalog, folder.path(), settings).unwrap();
        host.start();
        let call = Call::new(Arc::new(catalog), Caller::person(WorkspaceId::new("w"), "owner"));
        Self { files, call, folder, host }
    }

    pub fn project(&self) -> Project {
        self.project_named("p")
    }

    pub fn project_named(&self, name: &str) -> Project {
        self.files.project(self.call.workspace(), name).unwrap()
    }

    pub async fn call(&self, method: &str, arguments: Value) -> Result<Value> {
        Ok(serde_json::from_str(&self.call.invoke(method, &arguments.to_string()).await?).unwrap())
    }

    /// Calls a method on the project `p`.
    pub async fn on_p(&self, method: &str, mut arguments: Value) -> Result<Value> {
        arguments["project"] = "p".into();
        self.call(method, arguments).await
    }

    /// What the model sees of a call on the project `p`.
    pub async fn view(&self, method: &str, mut arguments: Value) -> View {
        arguments["project"] = "p".into();
        self.call.invoke_for_model(method, &arguments.to_string()).await.unwrap()
    }

    pub async fn write(&self, files: &[(&str, impl AsRef<[u8]>)]) {
        let changes = files.iter().map(|(path, content)| Change::write(*path, content.as_ref().to_vec()));
        self.project().write(changes.collect()).await.unwrap();
    }

    pub async fn text(&self, path: &str) -> String {
        String::from_utf8(self.project().read(path).await.unwrap().data.into()).unwrap()
    }

    pub async fn paths(&self, project: &str) -> Vec<String> {
        self.project_named(project).list().await.unwrap().into_iter().map(|entry| entry.path).collect()
    }
}
