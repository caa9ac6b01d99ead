//! The server-wide routing table: whose app each name is, who may visit it, and which version is live.

use serde::{Deserialize, Serialize};
use wadi_actor::{Actor, ActorRef, Actors, Answer, Context, Handle, Routes, Statement, WorkspaceId, sql};
use wadi_error::{Error, Result};

use crate::{App, blobs::Hash, slug};

pub struct Directory;

impl Directory {
    pub fn of(actors: &Actors) -> ActorRef<Self> {
        actors.get_or_create(&WorkspaceId::server(), "all")
    }
}

/// An app that has been deployed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    pub app: App,
    pub project: String,
    pub live: Live,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Live {
    pub version: u64,
    pub manifest: Hash,
}

impl Actor for Directory {
    const KIND: &str = "app_directory";
    // A name without a version is reserved for a project whose first deploy hasn't finished.
    const MIGRATIONS: &[&[&str]] = &[&["CREATE TABLE apps (
        slug TEXT PRIMARY KEY, workspace TEXT NOT NULL, project TEXT NOT NULL, public INTEGER NOT NULL DEFAULT 0,
        version INTEGER, manifest TEXT, UNIQUE (workspace, project))"]];
    type Env = ();

    fn routes(routes: &mut Routes<Self>) {
        routes.answer::<Find>().answer::<List>().handle::<Reserve>().handle::<Update>();
    }

    async fn wake(_: &Context, (): ()) -> Result<Self> {
        Ok(Self)
    }
}

async fn listings(cx: &Context, condition: Statement) -> Result<Vec<Listing>> {
    let sql = format!(
        "SELECT slug, workspace, public, project, version, manifest FROM apps
         WHERE version IS NOT NULL AND {} ORDER BY slug",
        condition.sql
    );
    let rows = cx.db.query(Statement { sql: sql.into(), ..condition }).await?;
    let listing = |(slug, workspace, public, project, version, manifest)| Listing {
        app: App { slug, workspace, public },
        project,
        live: Live { version, manifest: Hash(manifest) },
    };
    Ok(rows.into_iter().map(listing).collect())
}

#[derive(Serialize, Deserialize)]
pub struct Find(pub String);

impl Answer<Find> for Directory {
    type Reply = Option<Listing>;

    async fn answer(&self, cx: &Context, Find(slug): Find) -> Result<Option<Listing>> {
        Ok(listings(cx, sql!("slug = ?", slug)).await?.pop())
    }
}

#[derive(Serialize, Deserialize)]
pub struct List(pub WorkspaceId);

impl Answer<List> for Directory {
    type Reply = Vec<Listing>;

    async fn answer(&self, cx: &Context, List(workspace): List) -> Result<Vec<Listing>> {
        listings(cx, sql!("workspace = ?", &workspace)).await
    }
}

/// Gives the name of a project's app, after choosing one if it has none.
#[derive(Serialize, Deserialize)]
pub struct Reserve {
    pub workspace: WorkspaceId,
    pub project: String,
    /// Only say what the name would be.
    pub dry_run: bool,
}

impl Handle<Reserve> for Directory {
    type Reply = String;

    async fn handle(&mut self, cx: &Context, Reserve { workspace, project, dry_run }: Reserve) -> Result<String> {
        let own = sql!("SELECT slug FROM apps WHERE workspace = ? AND project = ?", &workspace, &project);
        if let Some(slug) = cx.db.first(own).await? {
            return Ok(slug);
        }
        for slug in slug::candidates(&project) {
            if cx.db.first::<i64>(sql!("SELECT 1 FROM apps WHERE slug = ?", &slug)).await?.is_some() {
                continue;
            }
            if !dry_run {
                let insert = "INSERT INTO apps (slug, workspace, project) VALUES (?, ?, ?)";
                cx.db.stage(sql!(insert, &slug, &workspace, &project)).await?;
            }
            return Ok(slug);
        }
        unreachable!("the candidates never end")
    }
}

#[derive(Serialize, Deserialize)]
pub struct Update {
    pub slug: String,
    pub change: Change,
}

#[derive(Serialize, Deserialize)]
pub enum Change {
    Public(bool),
    Live(Live),
}

impl Handle<Update> for Directory {
    type Reply = Listing;

    async fn handle(&mut self, cx: &Context, Update { slug, change }: Update) -> Result<Listing> {
        let change = match change {
            Change::Public(public) => sql!("UPDATE apps SET public = ? WHERE slug = ?", public, &slug),
            Change::Live(Live { version, manifest }) => {
                sql!("UPDATE apps SET version = ?, manifest = ? WHERE slug = ?", version, manifest.0, &slug)
            }
        };
        cx.db.stage(change).await?;
        let listing = listings(cx, sql!("slug = ?", &slug)).await?.pop();
        listing.ok_or_else(|| Error::not_found(format!("there is no app named {slug:?}")))
    }
}
