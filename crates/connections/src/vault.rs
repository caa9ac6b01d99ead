//! Each workspace's secrets. They are encrypted before they reach an actor, so no host ever sees one.

use std::{path::Path, sync::Arc};

use bytes::Bytes;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use wadi_actor::{Actor, ActorRef, Actors, Answer, Context, Handle, Routes, WorkspaceId, sql};
use wadi_error::{Error, Result};

use crate::key::Key;

#[derive(Clone)]
pub struct Vault {
    actors: Actors,
    key: Arc<Key>,
}

impl Vault {
    pub fn install(actors: &Actors, key_file: &Path) -> Result<Self> {
        actors.register::<Secrets>(());
        Ok(Self { actors: actors.clone(), key: Arc::new(Key::load_or_create(key_file)?) })
    }

    pub async fn put(&self, workspace: &WorkspaceId, name: &str, secret: &SecretString) -> Result<()> {
        let sealed = self.key.seal(&place(workspace, name), secret)?;
        self.secrets(workspace).call(Store { name: name.into(), sealed: Some(sealed) }).await
    }

    pub async fn get(&self, workspace: &WorkspaceId, name: &str) -> Result<Option<SecretString>> {
        let Some(sealed) = self.secrets(workspace).ask(Fetch(name.into())).await? else { return Ok(None) };
        self.key.open(&place(workspace, name), &sealed).map(Some).ok_or_else(|| {
            Error::unavailable(format!(
                "the secret {name:?} was saved with another vault key; restore that key file, or enter the secret again"
            ))
        })
    }

    pub async fn delete(&self, workspace: &WorkspaceId, name: &str) -> Result<()> {
        self.secrets(workspace).call(Store { name: name.into(), sealed: None }).await
    }

    fn secrets(&self, workspace: &WorkspaceId) -> ActorRef<Secrets> {
        self.actors.get_or_create(workspace, "secrets")
    }
}

fn place(workspace: &WorkspaceId, name: &str) -> String {
    format!("{workspace}/{name}")
}

struct Secrets;

#[derive(Serialize, Deserialize)]
struct Store {
    name: String,
    sealed: Option<Bytes>,
}

#[derive(Serialize, Deserialize)]
struct Fetch(String);

impl Actor for Secrets {
    const KIND: &str = "vault";
    const MIGRATIONS: &[&[&str]] = &[&["CREATE TABLE secrets (name TEXT PRIMARY KEY, sealed BLOB NOT NULL)"]];
    type Env = ();

    fn routes(routes: &mut Routes<Self>) {
        routes.handle::<Store>().answer::<Fetch>();
    }

    async fn wake(_: &Context, (): ()) -> Result<Self> {
        Ok(Self)
    }
}

impl Handle<Store> for Secrets {
    type Reply = ();

    async fn handle(&mut self, cx: &Context, Store { name, sealed }: Store) -> Result<()> {
        let change = match sealed {
            Some(sealed) => sql!("INSERT OR REPLACE INTO secrets VALUES (?, ?)", name, sealed),
            None => sql!("DELETE FROM secrets WHERE name = ?", name),
        };
        cx.db.stage(change).await.map(drop)
    }
}

impl Answer<Fetch> for Secrets {
    type Reply = Option<Bytes>;

    async fn answer(&self, cx: &Context, Fetch(name): Fetch) -> Result<Option<Bytes>> {
        cx.db.first(sql!("SELECT sealed FROM secrets WHERE name = ?", name)).await
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;
    use wadi_actor::{EmbeddedHost, EmbeddedOptions};

    use super::*;

    #[tokio::test]
    async fn a_secret_opens_only_in_its_place_and_with_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let host = EmbeddedHost::open(folder.path(), EmbeddedOptions::default()).await.unwrap();
        let vault = Vault::install(&host.actors(), &folder.path().join("key")).unwrap();
        let (ours, theirs) = (WorkspaceId::random(), WorkspaceId::random());

        vault.put(&ours, "model", &"sk-plain".into()).await.unwrap();
        assert_eq!(vault.get(&ours, "model").await.unwrap().unwrap().expose_secret(), "sk-plain");
        assert!(vault.get(&theirs, "model").await.unwrap().is_none());

        let sealed = vault.secrets(&ours).ask(Fetch("model".into())).await.unwrap();
        assert!(!sealed.as_ref().unwrap().windows(8).any(|window| window == b"sk-plain"));
        vault.secrets(&theirs).call(Store { name: "model".into(), sealed }).await.unwrap();
        assert!(vault.get(&theirs, "model").await.is_err());

        let with_key =
            |file| Vault { key: Arc::new(Key::load_or_create(&folder.path().join(file)).unwrap()), ..vault.clone() };
        assert!(with_key("key").get(&ours, "model").await.unwrap().is_some());
        assert!(with_key("other").get(&ours, "model").await.unwrap_err().message.contains("another vault key"));

        vault.delete(&ours, "model").await.unwrap();
        assert!(vault.get(&ours, "model").await.unwrap().is_none());
    }
}
