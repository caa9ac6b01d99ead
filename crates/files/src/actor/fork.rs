//! Filling a new project from another, with its history. The source goes on taking writes meanwhile.

use serde::{Deserialize, Serialize};
use wadi_actor::{ActorId, Answer, Batch, Context, FromRow, Routes, Statement, Value, sql};
use wadi_error::{Error, Result};

use super::{LISTING_PAGE_ROWS, ProjectActor, load_tree};
use crate::{Blob, BlobRef, ObjectId, blobs::PAGE_BYTES, history};

/// Blobs are copied once. The other tables are copied again if the source changed while they were.
const ATTEMPTS: usize = 8;

pub(super) fn routes(routes: &mut Routes<ProjectActor>) {
    routes.answer::<DumpRows>();
}

/// Each table but `blobs` that a fork has, with the column that orders it.
fn tables() -> impl Iterator<Item = (&'static str, &'static str)> {
    [("files", "path"), ("changed", "path")].into_iter().chain(history::TABLES.iter().map(|table| (*table, "rowid")))
}

pub(super) fn forget_copies() -> Batch {
    tables().map(|(table, _)| sql!(format!("DELETE FROM {table}"))).collect()
}

impl ProjectActor {
    pub(super) async fn copy_project(&mut self, cx: &Context, source: &str) -> Result<()> {
        let source = cx.actors.get::<Self>(&cx.id.workspace, source);
        let dump = |table: &str, key: &str, after: &Value| {
            source.ask(DumpRows { table: table.into(), key: key.into(), after: after.clone() })
        };
        let mut last_blob = Value::Integer(0);
        for _ in 0..ATTEMPTS {
            let mut revisions = Vec::new();
            cx.db.stage(forget_copies()).await?;
            for (table, key) in tables() {
                let mut after = Value::Integer(i64::MIN);
                loop {
                    let page = dump(table, key, &after).await?;
                    revisions.push(page.revision);
                    let Some(last) = page.last else { break };
                    after = last;
                    cx.db.commit(page.rows.into_iter().map(|row| insert(table, row)).collect::<Batch>()).await?;
                }
            }
            if revisions.first() != revisions.last() {
                continue;
            }
            // The collector's grace period keeps every blob that those rows name.
            while let RowsPage { rows, last: Some(last), .. } = dump("blobs", "n", &last_blob).await? {
                last_blob = last;
                self.copy_blobs(cx, source.id(), rows).await?;
            }
            let tree = load_tree(&cx.db).await?;
            self.index.note(tree.iter().map(|file| file.1));
            self.tree = tree;
            return Ok(());
        }
        Err(Error::conflict(format!("the project {:?} kept changing while it was copied; try again", source.id().key)))
    }

    async fn copy_blobs(&mut self, cx: &Context, source: &ActorId, rows: Vec<Vec<Value>>) -> Result<()> {
        let mut small = Vec::new();
        for row in rows {
            let (_, id, size, location, data): (i64, Vec<u8>, _, Option<String>, Option<_>) = FromRow::from_row(row)?;
            let id = ObjectId::from_bytes_or_panic(&id);
            small.extend(data.map(|data| Blob { id, data }));
            if let Some(location) = location {
                let content = self.services.store.shelf(source).open(location, None);
                self.put_large(cx, BlobRef { id, size }, content).await?;
            }
        }
        self.put_blobs(cx, small).await?;
        cx.db.flush().await
    }
}

fn insert(table: &str, params: Vec<Value>) -> Statement {
    Statement { sql: format!("INSERT INTO {table} VALUES ({})", vec!["?"; params.len()].join(",")).into(), params }
}

/// The rows of a table that follow a key.
#[derive(Serialize, Deserialize)]
pub(crate) struct DumpRows {
    table: String,
    key: String,
    after: Value,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RowsPage {
    rows: Vec<Vec<Value>>,
    /// The key of the last row. `None` when there are no more rows.
    last: Option<Value>,
    revision: u64,
}

impl Answer<DumpRows> for ProjectActor {
    type Reply = RowsPage;

    async fn answer(&self, cx: &Context, DumpRows { table, key, after }: DumpRows) -> Result<RowsPage> {
        self.exists()?;
        let columns: Vec<String> = cx.db.query(sql!("SELECT name FROM pragma_table_info(?)", &table)).await?;
        let row_bytes: String =
            columns.iter().map(|column| format!(" + coalesce(octet_length(\"{column}\"), 0) + 16")).collect();
        let sizes = format!("SELECT {key}, 100{row_bytes} FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?");
        let (mut last, mut bytes) = (None, 0);
        for (key, size) in cx.db.query::<(Value, usize)>(sql!(sizes, after.clone(), LISTING_PAGE_ROWS)).await? {
            bytes += size;
            if bytes > PAGE_BYTES && last.is_some() {
                break;
            }
            last = Some(key);
        }
        let rows = format!("SELECT * FROM {table} WHERE {key} > ? AND {key} <= ? ORDER BY {key}");
        let rows = cx.db.query::<WholeRow>(sql!(rows, after, last.clone())).await?;
        Ok(RowsPage { rows: rows.into_iter().map(|row| row.0).collect(), last, revision: self.revision })
    }
}

struct WholeRow(Vec<Value>);

impl FromRow for WholeRow {
    fn from_row(row: Vec<Value>) -> Result<Self> {
        Ok(Self(row))
    }
}
