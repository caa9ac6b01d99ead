//! Where features report the compute that a workspace used.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use wadi_actor::WorkspaceId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    /// CPU time of scripts' isolates.
    ScriptCpu,
    /// Time for which Linux jobs ran.
    Sandbox,
    /// Time for which apps were awake.
    App,
}

type Sink = Box<dyn Fn(&WorkspaceId, Resource, Duration) + Send + Sync>;

/// A handle that features keep. Whoever stores usage sits above them, and connects to it at start-up.
#[derive(Clone, Default)]
pub struct Meter(Arc<OnceLock<Sink>>);

impl Meter {
    pub fn add(&self, workspace: &WorkspaceId, resource: Resource, amount: Duration) {
        if let Some(sink) = self.0.get() {
            sink(workspace, resource, amount);
        }
    }

    /// `sink` runs on hot paths, so it must not block.
    pub fn connect(&self, sink: impl Fn(&WorkspaceId, Resource, Duration) + Send + Sync + 'static) {
        assert!(self.0.set(Box::new(sink)).is_ok(), "the meter is connected already");
    }
}
