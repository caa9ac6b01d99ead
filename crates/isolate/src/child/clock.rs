//! The one source of time for `Date`, `performance` and timers, and so the one place to record or replay it.

use std::cell::Cell;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::{JsResult, Object, define};

thread_local! {
    static START: Cell<Option<(Instant, f64)>> = const { Cell::new(None) };
}

pub fn start() {
    let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    START.set(Some((Instant::now(), since_epoch.as_micros() as f64 / 1e3)));
}

/// Milliseconds since the script started.
pub fn elapsed() -> f64 {
    START.get().map_or(0.0, |(instant, _)| instant.elapsed().as_micros() as f64 / 1e3)
}

fn origin() -> f64 {
    START.get().map_or(0.0, |(_, origin)| origin)
}

pub fn install(host: &Object) -> JsResult<()> {
    define(host, "elapsed", elapsed)?;
    define(host, "origin", origin)?;
    define(host, "now", || (origin() + elapsed()).floor())
}
