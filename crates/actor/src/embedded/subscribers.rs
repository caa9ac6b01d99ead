//! Follows actors' event logs. Each subscriber reads the log at its own pace, so nothing is buffered for it.

use std::{collections::HashMap, sync::Arc};

use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use parking_lot::Mutex;
use tokio::sync::watch;
use wadi_error::{Error, Result};

use crate::{ActorId, Event};

#[derive(Default)]
pub(super) struct Subscribers(Mutex<HashMap<ActorId, Audience>>);

#[derive(Default)]
struct Audience {
    grew: watch::Sender<()>,
    size: usize,
}

struct Seat {
    subscribers: Arc<Subscribers>,
    id: ActorId,
    grew: watch::Receiver<()>,
}

impl Subscribers {
    pub fn announce(&self, id: &ActorId) {
        if let Some(audience) = self.0.lock().get(id) {
            audience.grew.send_replace(());
        }
    }

    pub fn any(&self, id: &ActorId) -> bool {
        self.0.lock().contains_key(id)
    }

    pub fn follow<R, F>(self: &Arc<Self>, id: ActorId, after: u64, read_page: R) -> BoxStream<'static, Result<Event>>
    where
        R: FnMut(u64) -> F + Send + 'static,
        F: Future<Output = Result<Vec<Event>>> + Send,
    {
        let mut all = self.0.lock();
        let audience = all.entry(id.clone()).or_default();
        audience.size += 1;
        let seat = Seat { subscribers: self.clone(), id, grew: audience.grew.subscribe() };
        let pages = stream::try_unfold((seat, after, read_page), |(mut seat, after, mut read_page)| async move {
            loop {
                seat.grew.mark_unchanged();
                let page = read_page(after).await?;
                if let Some(last) = page.last().map(|event| event.sequence) {
                    return Ok::<_, Error>(Some((stream::iter(page).map(Ok), (seat, last, read_page))));
                }
                seat.grew.changed().await.map_err(Error::internal)?;
            }
        });
        pages.try_flatten().boxed()
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut all = self.subscribers.0.lock();
        if let Some(audience) = all.get_mut(&self.id) {
            audience.size -= 1;
            if audience.size == 0 {
                all.remove(&self.id);
            }
        }
    }
}
