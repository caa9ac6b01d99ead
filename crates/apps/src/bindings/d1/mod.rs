//! D1: each database is an actor that holds nothing but the app's own tables.

mod migrations;
mod protocol;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use wadi_actor::{
    Actor, ActorRef, Actors, Context, Handle, Routes, Statement, UntrustedLimits, UntrustedOutcome, WorkspaceId,
};
use wadi_error::Result;

pub use self::{migrations::Migrate, protocol::respond};

const LIMITS: UntrustedLimits =
    UntrustedLimits { time: Duration::from_secs(30), database_bytes: 1 << 30, result_bytes: 8 << 20 };

pub struct Database;

impl Database {
    pub fn of(actors: &Actors, workspace: &WorkspaceId, slug: &str, name: &str) -> ActorRef<Self> {
        actors.get_or_create(workspace, &format!("{slug}/{name}"))
    }
}

impl Actor for Database {
    const KIND: &str = "d1";
    const MIGRATIONS: &[&[&str]] = &[];
    const BARE: bool = true;
    type Env = ();

    fn routes(routes: &mut Routes<Self>) {
        routes.handle::<Run>().handle::<Migrate>();
    }

    async fn wake(_: &Context, (): ()) -> Result<Self> {
        Ok(Self)
    }
}

/// Runs the app's statements in one transaction.
#[derive(Serialize, Deserialize)]
pub struct Run(Vec<Statement>);

impl Handle<Run> for Database {
    type Reply = Vec<UntrustedOutcome>;

    async fn handle(&mut self, cx: &Context, Run(statements): Run) -> Result<Vec<UntrustedOutcome>> {
        cx.db.run_untrusted(statements, LIMITS).await
    }
}
