//! Brings an actor's database up to date when it wakes.

use wadi_error::{Context as _, Error, Result};

use crate::{Batch, Context, sql};

type Migrations = &'static [&'static [&'static str]];

/// The runtime's own tables. Only ever append.
const RUNTIME: Migrations = &[&[
    "CREATE TABLE _events (sequence INTEGER PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE _timers (name TEXT PRIMARY KEY, due INTEGER NOT NULL, failures INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID",
    "CREATE TABLE _outbox (position INTEGER PRIMARY KEY, envelope BLOB NOT NULL)",
    "CREATE TABLE _requests (id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, reply BLOB)",
]];

pub(super) async fn migrate(cx: &Context, own: Migrations) -> Result<()> {
    let is_new = cx.db.first::<i64>(sql!("SELECT 1 FROM sqlite_master WHERE name = '_versions'")).await?.is_none();
    let applied: Vec<(String, usize)> = if is_new {
        cx.db
            .stage(sql!("CREATE TABLE _versions (part TEXT PRIMARY KEY, applied INTEGER NOT NULL) WITHOUT ROWID"))
            .await?;
        Vec::new()
    } else {
        cx.db.query(sql!("SELECT part, applied FROM _versions")).await?
    };
    for (part, migrations) in [("runtime", RUNTIME), ("actor", own)] {
        let done = applied.iter().find(|(name, _)| name == part).map_or(0, |&(_, count)| count);
        if done > migrations.len() {
            return Err(Error::unavailable(format!("{} was stored by a newer Wadi; upgrade to open it", cx.id)));
        }
        for (statements, number) in migrations.iter().zip(1usize..).skip(done) {
            let mut batch: Batch = statements.iter().map(|&statement| sql!(statement)).collect();
            batch.push(sql!("INSERT OR REPLACE INTO _versions VALUES (?, ?)", part, number));
            cx.db.stage(batch).await.context(format!("migration {number} of {}", cx.id))?;
        }
    }
    Ok(())
}
