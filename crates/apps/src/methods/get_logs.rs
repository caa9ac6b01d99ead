use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use super::page_size;
use crate::{
    App, Apps,
    actor::{Level, LogEntry, ReadLogs},
};

pub struct GetLogs(pub Apps);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    app: String,
    /// Only entries of this level or a graver one.
    level: Option<Level>,
    /// Only entries from this time on, in milliseconds since 1970.
    since: Option<i64>,
    /// Only entries older than the one with this id.
    before: Option<u64>,
    /// 100 by default, and at most 1,000.
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    /// Oldest first.
    pub logs: Vec<LogEntry>,
    /// There are older entries: pass the first one's id as `before`.
    pub truncated: bool,
}

impl Method for GetLogs {
    const NAME: &str = "get_logs";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Read an app's latest logs: console output, uncaught exceptions and crashes.";
    const EXAMPLE: &str = r#"{"app": "shop", "level": "error"}"#;
    const KEYWORDS: &str = "debug errors stack trace tail 500";
    const EFFECT: Effect = Effect::Read;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let read = ReadLogs {
            min_level: args.level.unwrap_or_default(),
            since: args.since.unwrap_or(0),
            before: args.before.unwrap_or(u64::MAX),
            limit: page_size(args.limit)?,
        };
        self.0.logs(&self.0.owned(call, &args.app).await?.app, read).await
    }
}

impl Apps {
    pub(super) async fn logs(&self, app: &App, read: ReadLogs) -> Result<Output> {
        let (actor, limit) = (self.actor(app), read.limit);
        self.services.pool.store_logs(actor.id()).await;
        let found = actor.ask(ReadLogs { limit: limit + 1, ..read }).await?;
        Ok(Output { truncated: found.len() > limit, logs: found.into_iter().take(limit).rev().collect() })
    }
}
