//! The second arm: the same model, with a copy of the project and nothing but a sandboxed shell.

use std::{io::Read, time::Duration};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tokio::time::timeout_at;
use wadi_error::{Error, Result};
use wadi_model::{Client, Message, ModelConfig, Request, ToolCall, ToolSpec};
use wadi_sandbox::{Exit, Folder, Limits, Sandbox};

use super::{
    Bounds, Work,
    trial::{PROJECT, Trial},
};

const SYSTEM: &str = "You are a software engineer. The project shop is in the current folder. Do what the user asks \
    with the bash tool, check your work, and end with a short answer. There is no network, and nobody to ask.";
/// The same as a script gets.
const COMMAND_TIME: Duration = Duration::from_secs(60);
const MAX_SHOWN_BYTES: usize = 50 << 10;

pub async fn work(trial: &Trial<'_>, model: &ModelConfig, prompt: &str, bounds: Bounds) -> Result<Work> {
    let copy = Checkout::of(trial).await?;
    let mut work = Work::default();
    if timeout_at(bounds.deadline, converse(&copy, model, prompt, bounds.steps, &mut work)).await.is_err() {
        work.stop_for_time();
    }
    copy.put_back().await?;
    Ok(work)
}

pub async fn run_solution(trial: &Trial<'_>, solution: &str) -> Result<Work> {
    let copy = Checkout::of(trial).await?;
    let exit = copy.run(solution).await?;
    if !exit.success() {
        return Err(Error::invalid(format!("its shell solution failed: {}", exit.output)));
    }
    copy.put_back().await?;
    Ok(Work::answering(exit.output))
}

async fn converse(copy: &Checkout<'_>, model: &ModelConfig, prompt: &str, max_steps: u64, work: &mut Work) {
    let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]});
    let tools = [ToolSpec::new("bash", "Run a bash command in the project's folder, and get its output.", &schema)];
    let (client, mut messages) = (Client::new(), vec![Message::user(prompt)]);
    while work.steps < max_steps {
        let request = Request { cache_key: Some("eval"), ..Request::new(SYSTEM, &messages, &tools) };
        let reply = match client.complete(model, &request).await {
            Ok(reply) => reply,
            Err(error) => return work.stopped = Some(error.into()),
        };
        work.count(&reply);
        let mut results = Vec::new();
        for call in reply.message.tool_calls() {
            let (ok, text) = copy.call(call).await.unwrap_or_else(|error| (false, error.message));
            work.failed_calls += u64::from(!ok);
            results.push(Message::tool_result(&call.id, ok, text));
        }
        if results.is_empty() {
            return;
        }
        messages.push(Message::Assistant(reply.message));
        messages.extend(results);
    }
    work.stop_for_steps();
}

/// The project's files in a folder.
struct Checkout<'a> {
    trial: &'a Trial<'a>,
    folder: Folder,
    paths: Vec<String>,
}

impl<'a> Checkout<'a> {
    async fn of(trial: &'a Trial<'a>) -> Result<Self> {
        wadi_sandbox::check().await?;
        let paths = serde_json::from_str(&trial.run("return await paths();").await??).map_err(Error::internal)?;
        let copy = Self { trial, folder: Folder::open(trial.folder.path().join("shell"))?, paths };
        for path in &copy.paths {
            let response = trial.client.send(copy.file(Method::GET, path)).await?;
            copy.folder.write(path, &response.bytes().await.map_err(Error::unavailable)?)?;
        }
        Ok(copy)
    }

    async fn put_back(self) -> Result<()> {
        let client = &self.trial.client;
        for path in &self.paths {
            client.post::<Value>(&["tools", "delete"], &json!({"project": PROJECT, "path": path})).await?;
        }
        let mut files = Vec::new();
        self.folder.walk("", |found| {
            // Links and the like are left behind, and so is a repository that the model made.
            if let (false, Ok(mut file), Some(path)) = (found.is_dir(), found.open(), found.path.to_str()) {
                let mut content = Vec::new();
                file.read_to_end(&mut content)?;
                files.push((path.to_owned(), content));
            }
            Ok(!found.path.ends_with(".git"))
        })?;
        for (path, content) in files {
            client.send(self.file(Method::PUT, &path).body(content)).await?;
        }
        Ok(())
    }

    fn file(&self, method: Method, path: &str) -> RequestBuilder {
        let segments: Vec<_> = ["projects", PROJECT, "files"].into_iter().chain(path.split('/')).collect();
        self.trial.client.request(method, &segments)
    }

    async fn run(&self, command: &str) -> Result<Exit> {
        let limits = Limits { time: Some(COMMAND_TIME), disk: 256 << 20, ..Limits::default() };
        let job = Sandbox::new("bash").args(["-c", command]).writable(self.folder.path(), "/shop");
        job.current_dir("/shop").limits(limits).run(&Default::default()).await
    }

    /// Whether the command succeeded, and what the model is shown.
    async fn call(&self, call: &ToolCall) -> Result<(bool, String)> {
        let arguments = call.parse_arguments()?;
        let command = arguments["command"].as_str().filter(|_| call.name == "bash");
        let exit = self.run(command.ok_or_else(|| Error::invalid("the only tool is bash {command}"))?).await?;
        let shown = &exit.output[..exit.output.floor_char_boundary(MAX_SHOWN_BYTES)];
        let cut = if shown.len() < exit.output.len() { "\n[Cut at 50 KiB. Ask for less.]" } else { "" };
        Ok((exit.success(), format!("{shown}{cut}\n[exit code {}]", exit.code)))
    }
}
