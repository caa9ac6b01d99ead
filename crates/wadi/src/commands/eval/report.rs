//! What a task took, and how that is printed.

use std::{fmt, time::Duration};

use serde::Serialize;
use wadi_agent::Spent;
use wadi_error::Error;
use wadi_model::Reply;

/// What a model did on one task.
#[derive(Default)]
pub struct Work {
    /// Its last message.
    pub answer: String,
    pub steps: u64,
    pub failed_calls: u64,
    pub spent: Spent,
    /// Why it didn't end by itself.
    pub stopped: Option<Error>,
}

impl Work {
    pub fn answering(answer: String) -> Self {
        Self { answer, ..Self::default() }
    }

    pub fn count(&mut self, reply: &Reply) {
        self.answer = reply.message.text();
        self.steps += 1;
        let Reply { usage, cost, .. } = *reply;
        let (input_tokens, output_tokens) = (usage.total() - usage.output, usage.output);
        self.spent = self.spent + Spent { input_tokens, output_tokens, cached_tokens: usage.cache_read, cost };
    }

    pub fn stop_for_steps(&mut self) {
        self.stopped = Some(Error::limit("it ran out of steps"));
    }

    pub fn stop_for_time(&mut self) {
        self.stopped = Some(Error::limit("it ran out of time"));
    }
}

#[derive(Default, Serialize)]
pub struct Row {
    task: String,
    pub passed: bool,
    steps: u64,
    failed_calls: u64,
    #[serde(flatten)]
    spent: Spent,
    seconds: f64,
    failure: Option<String>,
    stopped: Option<String>,
}

impl Row {
    pub fn new(task: &str, work: Work, time: Duration, failure: Option<String>) -> Self {
        Self {
            task: task.to_owned(),
            passed: failure.is_none(),
            steps: work.steps,
            failed_calls: work.failed_calls,
            spent: work.spent,
            seconds: time.as_millis() as f64 / 1000.0,
            failure,
            stopped: work.stopped.map(|error| error.message),
        }
    }

    fn line(&self, result: &str) -> String {
        let Spent { input_tokens, output_tokens, cost, .. } = self.spent;
        let cost = cost.map_or("-".to_owned(), |cost| format!("${cost:.4}"));
        let seconds = format!("{:.1}", self.seconds);
        columns([&self.task, &result, &self.steps, &self.failed_calls, &input_tokens, &output_tokens, &cost, &seconds])
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.line(if self.passed { "pass" } else { "FAIL" }))?;
        self.stopped.iter().chain(&self.failure).try_for_each(|note| write!(f, "\n    {note}"))
    }
}

pub fn heading() -> String {
    columns([&"task", &"result", &"steps", &"failed calls", &"tokens in", &"tokens out", &"cost", &"seconds"])
}

pub fn total(rows: &[Row]) -> String {
    let total = Row {
        task: "total".to_owned(),
        steps: rows.iter().map(|row| row.steps).sum(),
        failed_calls: rows.iter().map(|row| row.failed_calls).sum(),
        spent: rows.iter().map(|row| row.spent).sum(),
        seconds: rows.iter().map(|row| row.seconds).sum(),
        ..Row::default()
    };
    total.line(&format!("{}/{}", rows.iter().filter(|row| row.passed).count(), rows.len()))
}

fn columns([task, result, steps, failed, input, output, cost, seconds]: [&dyn fmt::Display; 8]) -> String {
    format!("{task:<20} {result:<6} {steps:>5} {failed:>13} {input:>10} {output:>11} {cost:>9} {seconds:>8}")
}
