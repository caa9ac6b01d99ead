//! Filling a new project from another, with its history. The source goes on taking writes meanwhile.

use serde::{Deserialize, Serialize};
use wadi_actor::{ActorId, Answer, Batch, Context, FromRow, Routes, Statement, Value, sql};
use wadi_error::{Error, Result};

use super::{LISTING_PAGE_ROWS, ProjectActor, load_tree};
use crate::{Blob, BlobRef, ObjectId, blobs::PAGE_BYTES, history};

/// Blobs are copied once. The other tables are copied again if, while they were, the source's history changed.
const ATTEMPTS: usize = 8;
/// So they are if more files than this changed. With the longest paths, this many still fit in one message.
const MAX_CAUGHT_UP: usize = 3000;

pub(super) fn routes(routes: &mut Routes<ProjectActor>) {
    routes.answer::<DumpRows>().answer::<ChangesSince>();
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
        for _ in 0..ATTEMPTS {
            let mut start = None;
            cx.db.stage(forget_copies()).await?;
            for (table, key) in tables() {
                let mut after = Value::Integer(i64::MIN);
                loop {
                    let page = dump(table, key, &after).await?;
                    start = start.or(Some(page.revision));
                    let Some(last) = page.last else { break };
                    after = last;
                    cx.db.commit(page.rows.into_iter().map(|row| insert(table, row)).collect::<Batch>()).await?;
                }
            }
            let Some(CatchUp { files, last_blob }) = source.ask(ChangesSince(start.unwrap_or(0))).await? else {
                continue;
            };
            // The source's revisions mean nothing here.
            cx.db.stage(sql!("UPDATE changed SET revision = 0")).await?;
            for page in files.chunks(MAX_CAUGHT_UP / 8) {
                cx.db.stage(page.iter().flat_map(|row| catch_up(row)).collect::<Batch>()).await?;
            }
            // The collector's grace period keeps every blob that those rows name.
            let mut after = 0;
            while after < last_blob {
                let page = dump("blobs", "n", &Value::Integer(after)).await?;
                let Some(Value::Integer(last)) = page.last else { break };
                after = last;
                self.copy_blobs(cx, source.id(), page.rows).await?;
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

/// Sets a path to its row of `files`, which is null after the path if it was deleted.
fn catch_up(row: &[Value]) -> Vec<Statement> {
    let mut statements = vec![
        sql!("INSERT OR IGNORE INTO changed (path) VALUES (?)", row[0].clone()),
        sql!("DELETE FROM files WHERE path = ?", row[0].clone()),
    ];
    if !matches!(row[1], Value::Null) {
        statements.push(insert("files", row.to_vec()));
    }
    statements
}

/// What brings tables that were copied since a revision to one state. `None` if they must be copied again.
#[derive(Serialize, Deserialize)]
pub(crate) struct ChangesSince(u64);

#[derive(Serialize, Deserialize)]
pub(crate) struct CatchUp {
    files: Vec<Vec<Value>>,
    /// That state needs no blob that arrived after this one.
    last_blob: i64,
}

impl Answer<ChangesSince> for ProjectActor {
    type Reply = Option<CatchUp>;

    async fn answer(&self, cx: &Context, ChangesSince(revision): ChangesSince) -> Result<Self::Reply> {
        self.exists()?;
        let state = sql!("SELECT history_revision, (SELECT coalesce(max(n), 0) FROM blobs) FROM project");
        let (history_revision, last_blob): (u64, i64) = cx.db.first(state).await?.unwrap_or_default();
        let changed =
            "SELECT path, mode, id, size FROM changed LEFT JOIN files USING (path) WHERE revision > ? LIMIT ?";
        let files = cx.db.query::<WholeRow>(sql!(changed, revision, MAX_CAUGHT_UP + 1)).await?;
        let can_catch_up = history_revision <= revision && files.len() <= MAX_CAUGHT_UP;
        Ok(can_catch_up.then(|| CatchUp { files: files.into_iter().map(|row| row.0).collect(), last_blob }))
    }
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
