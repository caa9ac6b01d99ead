//! Deletes the blobs that nothing refers to.
//!
//! One pass notes them, and a later pass deletes those that stayed unused for the whole grace period. That gives
//! readers time to fetch what they listed, and writers time to name what they stored. A writer that is slower than
//! that is refused, because passes and writes take turns, and a write checks that its blobs are there.

use wadi_actor::{Batch, Context, after, now_ms, sql};
use wadi_error::Result;

use super::ProjectActor;
use crate::{blobs::Blobs, history::PINNED};

pub(super) const TIMER: &str = "collect";
const DELETIONS_PER_COMMIT: u64 = 256;

impl ProjectActor {
    /// Stages a batch that may leave garbage behind.
    pub(super) async fn stage_and_collect_later(&mut self, cx: &Context, batch: Batch) -> Result<()> {
        self.stage_and_collect_by(cx, batch, after(self.services.settings.grace)).await
    }

    async fn stage_and_collect_by(&mut self, cx: &Context, mut batch: Batch, latest: i64) -> Result<()> {
        let due = self.collection_due.map_or(latest, |due| due.min(latest));
        if self.collection_due != Some(due) {
            batch.push(sql!("UPDATE project SET collection_due = ?", due)).set_timer(TIMER, due);
        }
        cx.db.stage(batch).await?;
        self.collection_due = Some(due);
        Ok(())
    }

    pub(super) async fn collect(&mut self, cx: &Context) -> Result<()> {
        let (now, grace) = (now_ms(), self.services.settings.grace);
        let unused = format!("SELECT id FROM blobs WHERE id NOT IN (SELECT id FROM files) AND NOT ({PINNED})");
        cx.db
            .stage([
                sql!(format!("DELETE FROM unreferenced WHERE id NOT IN ({unused})")),
                sql!(format!("INSERT OR IGNORE INTO unreferenced SELECT id, ? FROM ({unused})"), now),
            ])
            .await?;
        let delete = "DELETE FROM blobs WHERE id IN (SELECT id FROM unreferenced WHERE since <= ? LIMIT ?)";
        let delete = sql!(delete, now - grace.as_millis() as i64, DELETIONS_PER_COMMIT);
        while cx.db.commit(delete.clone()).await?[0].changes > 0 {}
        self.index.prune(&cx.db, &self.tree).await?;

        let next = "SELECT min(due) FROM (SELECT due FROM loose UNION ALL SELECT 0 FROM unreferenced)";
        let next = cx.db.first::<Option<i64>>(sql!(next)).await?.flatten();
        let done = Batch::from(sql!("UPDATE project SET collection_due = NULL"));
        self.collection_due = None;
        match next {
            Some(next) => self.stage_and_collect_by(cx, done, next.max(after(grace))).await?,
            None => _ = cx.db.stage(done).await?,
        }

        // The store may be slow or down, so this runs beside the mailbox. The next pass sees to what it leaves.
        let blobs = self.blobs.clone();
        cx.spawn(async move {
            if let Err(error) = empty_loose_locations(&blobs).await {
                tracing::warn!(%error, "couldn't delete from the object store, and will try again");
            }
        });
        Ok(())
    }
}

async fn empty_loose_locations(Blobs { db, shelf }: &Blobs) -> Result<()> {
    let due: Vec<String> = db.query(sql!("SELECT location FROM loose WHERE due <= ? LIMIT 100000", now_ms())).await?;
    db.flush().await?;
    for location in due {
        shelf.delete(&location).await?;
        db.commit(sql!("DELETE FROM loose WHERE location = ?", location)).await?;
    }
    Ok(())
}
