//! Runs each script in a fresh, confined JavaScript process.
//!
//! `host` is the server's side, `child` is the side of the zygote and its forks, and `protocol` is what passes between
//! them. The server never parses or runs a script, and trusts nothing that its process says.

mod child;
mod host;
mod js_exec;
mod limits;
mod protocol;

use std::sync::Arc;
use std::time::Duration;

pub use child::run_if_child;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;
use wadi_catalog::{Call, Catalog};
use wadi_error::{Error, Result};

/// Runs scripts. It has no process until the first one, and none again after a while without any.
#[derive(Clone)]
pub struct Isolates {
    pool: Arc<host::Pool>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Outcome {
    pub ok: bool,
    /// What the script returned, or else its last expression. Null if it failed.
    #[schemars(with = "serde_json::Value")]
    pub result: Box<RawValue>,
    /// What it wrote to the console, one entry for each call.
    pub logs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<ErrorSchema>")]
    pub error: Option<Error>,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct ErrorSchema {
    kind: String,
    message: String,
}

impl Isolates {
    /// Adds `js_exec`. The program's `main` must start with [`run_if_child`].
    pub fn install(catalog: &mut Catalog) -> Result<Self> {
        let isolates = Self::with_idle_time(limits::IDLE);
        catalog.add(js_exec::JsExec(isolates.clone()));
        Ok(isolates)
    }

    pub fn with_idle_time(idle: Duration) -> Self {
        Self { pool: Arc::new(host::Pool::new(idle)) }
    }

    /// Runs a script, whose calls go through `call`. Dropping the future kills it.
    pub async fn exec(&self, call: &Call, code: &str, timeout_ms: Option<u64>) -> Outcome {
        let mut logs = Vec::new();
        match host::run(&self.pool, call, code, timeout_ms, &mut logs).await {
            Ok(result) => Outcome { ok: true, result, logs, error: None },
            Err(error) => Outcome { ok: false, result: RawValue::NULL.to_owned(), logs, error: Some(error) },
        }
    }
}
