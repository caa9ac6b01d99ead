//! Applies migration files, and records them in the table where wrangler does.

use serde::{Deserialize, Serialize};
use wadi_actor::{Context, Handle, Value, sql};
use wadi_builder::Migration;
use wadi_error::{Context as _, Result};

use super::{Database, LIMITS};

/// Applies those that `table` doesn't list, all or none, and replies with their names.
#[derive(Serialize, Deserialize)]
pub struct Migrate {
    pub table: String,
    pub migrations: Vec<Migration>,
}

impl Handle<Migrate> for Database {
    type Reply = Vec<String>;

    async fn handle(&mut self, cx: &Context, Migrate { table, mut migrations }: Migrate) -> Result<Vec<String>> {
        let table = format!("\"{}\"", table.replace('"', "\"\""));
        let read_table = format!(
            "CREATE TABLE IF NOT EXISTS {table} (
                id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE,
                applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL);
             SELECT name FROM {table}"
        );
        let outcomes = cx.db.run_untrusted(vec![sql!(read_table)], LIMITS).await?;
        let applied: Vec<Value> = outcomes.into_iter().flat_map(|outcome| outcome.rows).flatten().collect();
        migrations.retain(|migration| !applied.contains(&Value::from(&migration.name)));

        let names: Vec<String> = migrations.iter().map(|migration| migration.name.clone()).collect();
        let record = |name| sql!(format!("INSERT INTO {table} (name) VALUES (?)"), name);
        let statements = migrations.into_iter().flat_map(|Migration { name, sql }| [sql!(sql), record(name)]).collect();
        cx.db.run_untrusted(statements, LIMITS).await.context(format!("applying {}", names.join(", ")))?;
        Ok(names)
    }
}
