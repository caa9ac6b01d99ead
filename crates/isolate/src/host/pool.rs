//! Hands out processes, keeps a few forked ahead of need, and lets them all go when no script has run for a while.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::Instant;
use wadi_error::{Context, Error, Result};

use super::process::Process;
use super::zygote::Zygote;
use crate::limits::SCRIPTS_AT_ONCE;

const SPARES: usize = 4;

pub struct Pool {
    idle: Duration,
    zygote: Mutex<Option<Zygote>>,
    usage: parking_lot::Mutex<Usage>,
}

struct Usage {
    running: usize,
    last_ended: Instant,
    is_watched: bool,
}

/// One of the places that limit how many scripts run at once.
pub struct Place<'a>(&'a Arc<Pool>);

impl Pool {
    pub fn new(idle: Duration) -> Self {
        let usage = Usage { running: 0, last_ended: Instant::now(), is_watched: false };
        Self { idle, zygote: Mutex::default(), usage: usage.into() }
    }

    pub fn admit(self: &Arc<Self>) -> Result<Place<'_>> {
        let mut usage = self.usage.lock();
        if usage.running == SCRIPTS_AT_ONCE {
            return Err(Error::limit(format!("{SCRIPTS_AT_ONCE} scripts are running already. Try again shortly")));
        }
        usage.running += 1;
        if !std::mem::replace(&mut usage.is_watched, true) {
            tokio::spawn(let_go_when_idle(Arc::downgrade(self), self.idle));
        }
        Ok(Place(self))
    }
}

impl Place<'_> {
    /// A fresh process that has begun to receive `first`.
    pub async fn start(&self, first: bytes::Bytes) -> Result<Process> {
        self.try_to_start(first).await.context("the script was not run")
    }

    async fn try_to_start(&self, first: bytes::Bytes) -> Result<Process> {
        // The kernel may have killed the spares, and the zygote too, when memory was short.
        for _ in 0..SPARES + 3 {
            let Some(mut process) = self.take().await? else { continue };
            if process.send(first.clone()).is_ok() {
                return Ok(process);
            }
        }
        Err(Error::unavailable("its process keeps dying"))
    }

    async fn take(&self) -> Result<Option<Process>> {
        let mut slot = self.0.zygote.lock().await;
        let zygote = match &mut *slot {
            Some(zygote) => zygote,
            None => slot.insert(Zygote::start()?),
        };
        let process = zygote.take().await?;
        match process {
            Some(_) => zygote.order_up_to(SPARES - 1),
            None => *slot = None,
        }
        Ok(process)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut usage = self.0.usage.lock();
        usage.running -= 1;
        usage.last_ended = Instant::now();
        drop(usage);
        // The script's process is replaced only now, so that forking doesn't compete with it.
        if let Ok(mut zygote) = self.0.zygote.try_lock() {
            zygote.iter_mut().for_each(|zygote| zygote.order_up_to(SPARES));
        }
    }
}

async fn let_go_when_idle(pool: Weak<Pool>, idle: Duration) {
    let mut look_again = Instant::now() + idle;
    loop {
        tokio::time::sleep_until(look_again).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut zygote = pool.zygote.lock().await;
        let mut usage = pool.usage.lock();
        look_again = if usage.running > 0 { Instant::now() } else { usage.last_ended } + idle;
        if look_again <= Instant::now() {
            *zygote = None;
            usage.is_watched = false;
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn one_script_too_many_is_refused_until_another_ends() {
        let pool = Arc::new(Pool::new(Duration::from_secs(60)));
        let mut places: Vec<_> = (0..SCRIPTS_AT_ONCE).map(|_| pool.admit().unwrap()).collect();
        assert_eq!(pool.admit().err().unwrap().kind, wadi_error::Kind::Limit);
        places.pop();
        assert!(pool.admit().is_ok());
    }
}
