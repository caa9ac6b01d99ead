//! Sees one script through: answers its calls, keeps its alarm and its log, and holds it to its limits.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::future::OptionFuture;
use futures::stream::FuturesUnordered;
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep_until};
use wadi_catalog::{Call, Method, Resource};
use wadi_error::{Error, Result};

use super::Pool;
use super::process::Process;
use crate::js_exec::JsExec;
use crate::limits::{self, MIB};
use crate::protocol::{self, Input, Output, malformed};

/// How long the calls of a script that was stopped get to end in good order.
const WIND_DOWN: Duration = Duration::from_secs(2);

pub async fn run(
    pool: &Arc<Pool>,
    call: &Call,
    code: &str,
    timeout_ms: Option<u64>,
    logs: &mut Vec<String>,
) -> Result<Box<RawValue>> {
    let timeout_ms = timeout_ms.unwrap_or(limits::DEFAULT_TIMEOUT_MS);
    if !(1..=limits::MAX_TIMEOUT_MS).contains(&timeout_ms) {
        return Err(Error::invalid(format!("timeout_ms must be from 1 to {}", limits::MAX_TIMEOUT_MS)));
    }
    if code.len() > limits::CODE {
        return Err(Error::limit(format!("the script is over {} MiB. Put its data in a file", limits::CODE / MIB)));
    }
    let place = pool.admit()?;
    let start = Input::Start { timeout_ms: timeout_ms as u32, seed: &rand::random(), code: code.as_bytes() };
    let process = call.cancel.run_until_cancelled(place.start(start.encode().into())).await.ok_or_else(stopped)??;
    let call = call.child();
    let _cancel_if_dropped = call.cancel.drop_guard_ref();
    let answer = |id, method, arguments| answer(&call, id, method, arguments);
    let mut script = Script { process, logs, calls: FuturesUnordered::new(), used: Used::default(), alarm: None };

    let result = tokio::select! {
        biased;
        () = call.cancel.cancelled() => Err(stopped()),
        result = script.converse(answer) => result,
        () = tokio::time::sleep(Duration::from_millis(timeout_ms)) => Err(Error::limit(format!(
            "the script passed its time limit of {timeout_ms} ms. Do less in one script, or raise timeout_ms (up to {})",
            limits::MAX_TIMEOUT_MS
        ))),
    };
    call.catalog.meter().add(call.workspace(), Resource::ScriptCpu, script.process.cpu_time().unwrap_or_default());
    drop(script.process);
    if !script.calls.is_empty() {
        call.cancel.cancel();
        let methods: Vec<_> = script.used.running.into_values().map(|(method, _)| method).collect();
        script.logs.push(format!("[warn] These calls were cut off, and may have taken effect: {}", methods.join(", ")));
        let _ = tokio::time::timeout(WIND_DOWN, script.calls.count()).await;
    }
    result.map_err(|error| with_hint(error, &call))
}

/// Models call their own tools by bare name, and forget that a script can't.
fn with_hint(error: Error, call: &Call) -> Error {
    let undefined = error.message.strip_prefix("ReferenceError: ").and_then(|rest| rest.split_once(" is not defined"));
    match undefined.filter(|(name, _)| call.catalog.methods().any(|method| method.name == *name)) {
        Some((name, lines)) => {
            Error::script(format!("ReferenceError: {name} is not defined. Call it as `tools.{name}`{lines}"))
        }
        None => error,
    }
}

fn stopped() -> Error {
    Error::cancelled("the script was stopped")
}

struct Answer {
    id: u32,
    frame: Vec<u8>,
}

async fn answer(call: &Call, id: u32, method: String, arguments: String) -> Answer {
    let result = match method.as_str() {
        JsExec::NAME => Err(Error::denied("a script can't start another script. Run the code directly")),
        _ => call.invoke(&method, &arguments).await,
    };
    let frame = match result {
        Ok(json) => Input::Resolved { id, json: json.as_bytes() }.encode(),
        Err(error) => Input::Rejected { id, json: &protocol::error_json(&error) }.encode(),
    };
    Answer { id, frame }
}

struct Script<'a, Pending> {
    process: Process,
    logs: &'a mut Vec<String>,
    calls: FuturesUnordered<Pending>,
    used: Used,
    alarm: Option<Instant>,
}

#[derive(Default)]
struct Used {
    calls: usize,
    /// The method of each call that is running, and the size of its arguments.
    running: BTreeMap<u32, (String, usize)>,
    log_bytes: usize,
}

impl<Pending: Future<Output = Answer>> Script<'_, Pending> {
    async fn converse(&mut self, answer: impl Fn(u32, String, String) -> Pending) -> Result<Box<RawValue>> {
        loop {
            // A busy script is always ready, and must not keep this thread from other work or from the time limit.
            tokio::task::consume_budget().await;
            let alarm = OptionFuture::from(self.alarm.map(|at| async move {
                // The runtime's timers take a millisecond even when they are already due.
                if at > Instant::now() {
                    sleep_until(at).await;
                }
            }));
            tokio::select! {
                            biased;
                            Some(answer) = self.calls.next() => {
                                self.used.running.remove(&answer.id);
                                self.process.send(answer.frame.into())?;
            self.process.expect_quick_reply();
                            }
                            Some(()) = alarm => {
                                self.alarm = None;
                                let wake = Input::Wake.encode();
                                if !self.process.is_unsent(&wake) {
                                    self.process.send(wake.into())?;
                                }
                            }
                            received = self.process.receive() => {
                                received?;
                                if let Some(result) = self.take_frame(&answer)? {
                                    return Ok(result);
                                }
                            }
                        }
        }
    }

    fn take_frame(&mut self, answer: impl Fn(u32, String, String) -> Pending) -> Result<Option<Box<RawValue>>> {
        // A sound script has no more waiting than its calls, and a wake-up.
        if self.calls.len() + self.process.unsent() > limits::CALLS_AT_ONCE + 1 {
            return Err(malformed());
        }
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).map_err(|_| malformed());
        match Output::decode(self.process.frame().ok_or_else(malformed)?)? {
            Output::Call { id, method, json } => {
                self.used.calls += 1;
                if self.used.calls > limits::CALLS {
                    return Err(Error::limit(format!("the script made over {} calls", limits::CALLS)));
                }
                let is_new = self.used.running.insert(id, (text(method)?, json.len())).is_none();
                let bytes: usize = self.used.running.values().map(|(_, bytes)| bytes).sum();
                if !is_new || method.len() > limits::METHOD_NAME || bytes > limits::CALL_BYTES_AT_ONCE {
                    return Err(malformed());
                }
                self.calls.push(answer(id, text(method)?, text(json)?));
            }
            Output::Sleep { ms } => self.alarm = Some(Instant::now() + Duration::from_millis(ms.into())),
            Output::Log { text: line } => {
                self.used.log_bytes += line.len();
                if self.used.log_bytes > limits::LOG_BYTES || self.logs.len() == limits::LOG_LINES {
                    return Err(Error::limit(format!(
                        "the script's console output passed its limit of {} MiB or {} lines. Write it to a file instead",
                        limits::LOG_BYTES / MIB,
                        limits::LOG_LINES
                    )));
                }
                self.logs.push(text(line)?);
            }
            Output::Returned { json } => return RawValue::from_string(text(json)?).map(Some).map_err(|_| malformed()),
            Output::Failed { json } => return Err(serde_json::from_slice(json).unwrap_or_else(|_| malformed())),
        }
        Ok(None)
    }
}
