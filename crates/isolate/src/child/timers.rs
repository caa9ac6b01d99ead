//! The timers that are set, in the order in which they fire.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::{Function, JsResult, Object, clock, define};

/// Microseconds since the start, then the id, which breaks ties in the order of creation.
type Place = (u64, u32);

struct Timer {
    callback: Function,
    every_ms: Option<f64>,
}

#[derive(Default)]
struct Timers {
    queue: BTreeMap<Place, Timer>,
    places: BTreeMap<u32, Place>,
    last_id: u32,
}

thread_local! {
    static TIMERS: RefCell<Timers> = RefCell::default();
}

impl Timers {
    fn set(&mut self, id: u32, ms: f64, timer: Timer) {
        let place = (((clock::elapsed() + ms) * 1e3) as u64, id);
        self.places.insert(id, place);
        self.queue.insert(place, timer);
    }

    fn clear(&mut self, id: u32) -> Option<Timer> {
        self.queue.remove(&self.places.remove(&id)?)
    }
}

pub fn install(host: &Object) -> JsResult<()> {
    define(host, "setTimer", |callback: Function, ms: f64, repeats: bool| {
        TIMERS.with_borrow_mut(|timers| {
            timers.last_id += 1;
            timers.set(timers.last_id, ms, Timer { callback, every_ms: repeats.then_some(ms) });
            timers.last_id
        })
    })?;
    define(host, "clearTimer", |id: u32| drop(TIMERS.with_borrow_mut(|timers| timers.clear(id))))
}

pub fn count() -> usize {
    TIMERS.with_borrow(|timers| timers.queue.len())
}

/// When the first timer is due, in milliseconds since the start.
pub fn next_due() -> Option<f64> {
    TIMERS.with_borrow(|timers| timers.queue.keys().next().map(|&(due, _)| due as f64 / 1e3))
}

pub fn next_timeout_due() -> Option<f64> {
    let is_timeout = |(_, timer): &(&Place, &Timer)| timer.every_ms.is_none();
    TIMERS.with_borrow(|timers| timers.queue.iter().find(is_timeout).map(|(&(due, _), _)| due as f64 / 1e3))
}

/// The callback of the first timer, if it is due. An interval is set again.
pub fn take_due() -> Option<Function> {
    next_due().filter(|&due| due <= clock::elapsed())?;
    TIMERS.with_borrow_mut(|timers| {
        let &(_, id) = timers.queue.keys().next()?;
        let timer = timers.clear(id)?;
        let callback = timer.callback.clone();
        if let Some(ms) = timer.every_ms {
            timers.set(id, ms, timer);
        }
        Some(callback)
    })
}
