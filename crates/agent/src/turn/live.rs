//! What happens while a turn waits: its writes go to disk, and its watchers hear how it is going.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use wadi_actor::{Batch, Context};
use wadi_error::Result;

use crate::{event::Update, text::headline};

/// A wait shorter than this leaves the writes to share a commit with the next ones.
const LINGER: Duration = Duration::from_millis(2);
const DELTA_INTERVAL: Duration = Duration::from_millis(80);
const MAX_PROGRESS_LINES: usize = 50;

#[derive(Default)]
pub struct Live {
    /// Kept while nobody watches, so that someone who comes late gets the whole reply so far.
    pending: Mutex<Vec<Update>>,
    changed: Notify,
}

impl Live {
    pub fn push(&self, update: Update) {
        let mut pending = self.pending.lock();
        if pending.is_empty() {
            self.changed.notify_one();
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
        self.changed.notify_one();
    }

    /// What is still pending when the work ends is dropped, since the entry that follows replaces it.
    pub async fn during<T>(&self, cx: &Context, work: impl Future<Output = T>) -> T {
        let done = CancellationToken::new();
        let work = async {
            let _ends = done.drop_guard_ref();
            work.await
        };
        let (outcome, reported) = tokio::join!(work, self.report(cx, &done));
        if let Err(error) = reported {
            // The turn's next write meets the same fault, and ends it.
            tracing::warn!(chat = %cx.id, %error, "a turn's progress was not stored");
        }
        self.pending.lock().clear();
        outcome
    }

    async fn report(&self, cx: &Context, done: &CancellationToken) -> Result<()> {
        let mut next_delta = None;
        loop {
            let pause = async {
                match next_delta {
                    Some(at) => tokio::select! {
                        () = tokio::time::sleep_until(at) => return,
                        () = self.changed.notified() => {}
                    },
                    None => self.changed.notified().await,
                }
                tokio::time::sleep(LINGER).await;
            };
            if done.run_until_cancelled(pause).await.is_none() {
                return Ok(());
            }
            let now = tokio::time::Instant::now();
            if next_delta.is_none_or(|at| at <= now) {
                next_delta = (!self.pending.lock().is_empty()).then_some(now + DELTA_INTERVAL);
                if next_delta.is_some() && cx.is_watched() {
                    let (pending, mut batch) = (std::mem::take(&mut *self.pending.lock()), Batch::new());
                    pending.iter().try_for_each(|update| batch.emit(update).map(drop))?;
                    cx.db.stage(batch).await?;
                }
            }
            cx.db.flush().await?;
        }
    }
}
