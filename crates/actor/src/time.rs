//! Wall-clock time as actors store it: milliseconds since 1970.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// An actor with work in progress keeps a timer due within this time, and resumes the work in `wake`.
/// A host that starts wakes every such actor at once.
pub const WATCHDOG: Duration = Duration::from_secs(30);

pub fn now_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}

/// The time that is `delay` from now.
pub fn after(delay: Duration) -> i64 {
    now_ms().saturating_add(delay.as_millis().try_into().unwrap_or(i64::MAX))
}
