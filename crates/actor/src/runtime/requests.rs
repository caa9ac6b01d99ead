//! Makes a repeated request harmless.

use bytes::Bytes;
use wadi_error::{Error, Result};

use crate::{Statement, Storage, now_ms, sql};

const KEPT_MS: i64 = 7 * 24 * 3600 * 1000;

tokio::task_local! {
    static CURRENT: Option<String>;
}

/// Goes into each batch that a handler writes, so that the id is durable exactly when an effect is.
pub(super) fn marker() -> Option<Statement> {
    let id = CURRENT.try_with(Clone::clone).ok()??;
    Some(sql!("INSERT OR IGNORE INTO _requests (id, at) VALUES (?, ?)", id, now_ms()))
}

/// Keeps a caller's request id out of the actor that it calls, which runs on the same task.
pub(super) fn apart<F: Future>(work: F) -> impl Future<Output = F::Output> {
    CURRENT.scope(None, work)
}

pub(super) async fn once(db: &Storage, id: String, handler: impl Future<Output = Result<Bytes>>) -> Result<Bytes> {
    match db.first::<Option<Bytes>>(sql!("SELECT reply FROM _requests WHERE id = ?", &id)).await? {
        Some(Some(reply)) => return Ok(reply),
        Some(None) => return Err(Error::conflict("this request already took effect, but its reply was lost")),
        None => {}
    }
    let reply = CURRENT.scope(Some(id.clone()), handler).await?;
    db.stage([
        sql!("INSERT OR REPLACE INTO _requests (id, at, reply) VALUES (?, ?, ?)", id, now_ms(), reply.clone()),
        // Rows are in order of age, so dropping a few of the oldest each time keeps up without a scan.
        sql!(
            "DELETE FROM _requests WHERE at < ? AND rowid IN (SELECT rowid FROM _requests ORDER BY rowid LIMIT 4)",
            now_ms() - KEPT_MS
        ),
    ])
    .await?;
    Ok(reply)
}
