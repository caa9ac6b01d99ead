//! What happens while a turn waits: its writes go to disk, and its watchers hear how it is going.

use std::time::Duration;

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, Semaphore},
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;
use wadi_actor::Batch;
use wadi_error::Result;

use crate::{event::Update, session::Session, text::headline};

/// A wait shorter than this leaves the writes to share a commit with the next ones.
const LINGER: Duration = Duration::from_millis(2);
const DELTA_INTERVAL: Duration = Duration::from_millis(80);
const MAX_PROGRESS_LINES: usize = 50;

const LANES: usize = 4;
const LANE_TIME: Duration = Duration::from_millis(16);

/// Each batch of deltas is a write to disk, so a server's chats take turns at them: 250 a second, or fewer on a slow
/// disk. In a crowd the batches grow, and the writes that matter don't queue behind them.
pub struct DeltaLanes(Semaphore);

impl Default for DeltaLanes {
    fn default() -> Self {
        Self(Semaphore::new(LANES))
    }
}

#[derive(Default)]
pub struct Live {
    /// Kept while nobody watches, so that someone who comes late gets the whole reply so far.
    pending: Mutex<Vec<Update>>,
    pushed: Notify,
    written: Notify,
}

impl Live {
    pub fn push(&self, update: Update) {
        let mut pending = self.pending.lock();
        if pending.is_empty() {
            self.pushed.notify_one();
        }
        let is_full = pending.len() >= MAX_PROGRESS_LINES;
        match (pending.last_mut(), update) {
            (Some(Update::TextDelta { text }), Update::TextDelta { text: more })
            | (Some(Update::ReasoningDelta { text }), Update::ReasoningDelta { text: more }) => text.push_str(&more),
            (_, retry @ Update::Retry { .. }) => *pending = vec![retry],
            (_, progress @ Update::ToolProgress { .. }) if is_full => {
                pending.remove(0);
                pending.push(progress);
            }
            (_, update) => pending.push(update),
        }
    }

    pub fn progress(&self, call_id: &str, text: &str) {
        self.push(Update::ToolProgress { call_id: call_id.into(), text: headline(text, 500) });
    }

    /// Something was staged that should soon be durable.
    pub fn wrote(&self) {
        self.written.notify_one();
    }

    /// What is still pending when the work ends is dropped, since the entry that follows replaces it.
    pub async fn during<T>(&self, session: &Session, work: impl Future<Output = T>) -> T {
        let done = CancellationToken::new();
        let work = async {
            let _ends = done.drop_guard_ref();
            work.await
        };
        let (outcome, flushed, reported) = tokio::join!(work, self.flush(session, &done), self.report(session, &done));
        if let Err(error) = flushed.and(reported) {
            // The turn's next write meets the same fault, and ends it.
            tracing::warn!(chat = session.id(), %error, "a turn's progress was not stored");
        }
        self.pending.lock().clear();
        outcome
    }

    async fn flush(&self, session: &Session, done: &CancellationToken) -> Result<()> {
        while done.run_until_cancelled(self.written.notified().then(|()| sleep(LINGER))).await.is_some() {
            session.cx.db.flush().await?;
        }
        Ok(())
    }

    async fn report(&self, session: &Session, done: &CancellationToken) -> Result<()> {
        let Session { cx, services, .. } = session;
        let mut earliest = Instant::now();
        loop {
            let due = async {
                while self.pending.lock().is_empty() {
                    self.pushed.notified().await;
                }
                sleep_until(earliest.max(Instant::now() + LINGER)).await;
                while !cx.is_watched() {
                    sleep(DELTA_INTERVAL).await;
                }
                services.delta_lanes.0.acquire().await
            };
            let Some(_lane) = done.run_until_cancelled(due).await else { return Ok(()) };
            let began = Instant::now();
            let (pending, mut batch) = (std::mem::take(&mut *self.pending.lock()), Batch::new());
            pending.iter().try_for_each(|update| batch.emit(update).map(drop))?;
            cx.db.commit(batch).await?;
            done.run_until_cancelled(sleep_until(began + LANE_TIME)).await;
            earliest = began + DELTA_INTERVAL;
        }
    }
}
