//! A fixed conversation that stands in for the model, so that Wadi can be tried without one. Its calls are real.

use std::time::Duration;

use futures::{StreamExt, stream};
use serde_json::{Value, json};
use wadi_actor::random_hex;
use wadi_error::{Error, Result};
use wadi_model::{Assistant, Event, Finish, Message, Part, Reply, ReplyStream, ToolCall, Usage};

use crate::session::Session;

const WORD_TIME: Duration = Duration::from_millis(20);

/// What is said at each step, and the call that goes with it.
fn recording(project: &str) -> Vec<(&'static str, Option<(&'static str, Value)>)> {
    let home = "app/routes/home.tsx";
    let migration = include_str!("0002_todos.sql");
    vec![
        (
            "This is a replay: my words and calls were written ahead of time, but the calls run for real. \
             I'll build a todo app, starting from the template that has a database.",
            Some(("create_project", json!({ "name": project, "template": "crud" }))),
        ),
        ("First, a look at the page that it comes with.", Some(("read", json!({ "project": project, "path": home })))),
        (
            "Todos need a table of their own, with a due date.",
            Some(("write", json!({ "project": project, "path": "migrations/0002_todos.sql", "content": migration }))),
        ),
        (
            "Now the page: add, tick off, filter and clear.",
            Some(("write", json!({ "project": project, "path": home, "content": include_str!("home.tsx") }))),
        ),
        (
            "Deploying installs the packages, builds the app in a sandbox and creates the table.",
            Some(("deploy_project", json!({ "project": project }))),
        ),
        (
            "The todo app is live, and only you can open it. Its todos are in a database, so they outlast a restart. \
             That is the end of the replay: set a model and start a new chat to change this app or build your own.",
            None,
        ),
    ]
}

/// The reply at a step of the turn. `earlier` is the conversation, newest first.
pub async fn reply(session: &Session, step: u64, earlier: Vec<&Message>) -> Result<ReplyStream> {
    let project = if step == 0 { free_name(session).await? } else { project_so_far(&earlier)? };
    let mut steps = recording(&project);
    let (text, call) = steps.swap_remove((step as usize).min(steps.len() - 1));
    let call = call.map(|(name, arguments)| {
        let id = format!("replay_{}", random_hex(6));
        Part::ToolCall(ToolCall { id, name: name.into(), arguments: arguments.to_string(), ..ToolCall::default() })
    });
    let parts = [Part::Text { text: text.into() }].into_iter().chain(call).collect();
    let message = Assistant { origin: "replay".into(), parts };
    let reply = Reply { message, finish: Finish::Complete, usage: Usage::default(), cost: None };

    let pause = if session.cx.is_watched() { WORD_TIME } else { Duration::ZERO };
    let words =
        stream::iter(text.split_inclusive(' ').map(String::from).collect::<Vec<_>>()).then(move |word| async move {
            tokio::time::sleep(pause).await;
            Event::Text(word)
        });
    Ok(words.chain(stream::iter([Event::Done(reply)])).map(Ok).boxed())
}

async fn free_name(session: &Session) -> Result<String> {
    let projects = session.services.files.list_projects(session.workspace()).await?;
    let is_free = |name: &String| projects.iter().all(|project| !project.name.eq_ignore_ascii_case(name));
    let names = (1..).map(|number| if number == 1 { "todo".into() } else { format!("todo-{number}") });
    Ok(names.into_iter().find(is_free).unwrap_or_default())
}

/// The project of the last call, if that call worked.
fn project_so_far(earlier: &[&Message]) -> Result<String> {
    let call = earlier.iter().find_map(|message| match message {
        Message::Assistant(reply) => reply.tool_calls().next(),
        _ => None,
    });
    let call = call.ok_or_else(|| Error::internal("the replay lost its place"))?;
    if !earlier.iter().any(|each| matches!(each, Message::ToolResult(it) if it.call_id == call.id && it.ok)) {
        return Err(Error::unavailable(format!(
            "The replay stopped, because its call of {} failed, as shown above. A recording can't work around \
             that as a model would. Once the cause is fixed, send any message to start it again.",
            call.name
        )));
    }
    let arguments = call.parse_arguments()?;
    Ok(arguments["project"].as_str().or(arguments["name"].as_str()).unwrap_or_default().into())
}
