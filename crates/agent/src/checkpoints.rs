//! A chat's place in its projects' history: a checkpoint before it changes one, and a commit after.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wadi_actor::WorkspaceId;
use wadi_catalog::Call;
use wadi_error::{Context, Kind, Result};
use wadi_files::{Change, Files, history::Author};

use crate::{entry::Entry, session::Session, text::abridged, transcript};

const UNCOMMITTED: &str = "Save changes made outside the chat";

/// A call is about to change a project.
#[derive(Clone, Serialize, Deserialize)]
pub struct Touch {
    pub project: String,
    creates: bool,
}

impl Touch {
    pub fn named_in(method: &str, arguments: &Value) -> Vec<Self> {
        let named = |field: &str, creates| Some(Self { project: arguments.get(field)?.as_str()?.into(), creates });
        let touches = match method {
            "create_project" | "fork_project" => vec![named("name", true)],
            // A checkpoint's commit would take the changes that this one is for.
            "commit" => vec![],
            "copy" => vec![named("to_project", false).or_else(|| named("project", false))],
            _ => vec![named("project", false), named("to_project", false)],
        };
        touches.into_iter().flatten().collect()
    }
}

impl Session {
    pub async fn touch(self: &Arc<Self>, touch: Touch) -> Result<()> {
        if let Some(parent) = self.parent().await {
            return parent.call(touch).await;
        }
        let Touch { project, creates } = touch;
        let _alone = self.checkpointing.lock().await;
        if self.state().await.turn.as_ref().is_some_and(|turn| turn.touched.contains(&project)) {
            return Ok(());
        }
        let commit = match commit(&self.services.files, self.workspace(), &project, UNCOMMITTED).await {
            Err(error) if error.kind == Kind::NotFound && creates => None,
            // The call itself will say what is wrong with the name.
            Err(error) if matches!(error.kind, Kind::NotFound | Kind::Invalid) => return Ok(()),
            // A project that is full must still let the model delete from it.
            Err(error) if error.kind == Kind::Limit => {
                return self.note(Entry::Notice(format!("This change to {project} can't be rewound: {error}"))).await;
            }
            head => head?,
        };
        let mut edit = self.edit().await;
        edit.turn()?.touched.insert(project.clone());
        edit.append(Entry::Checkpoint { project, commit })?;
        edit.save().await
    }

    /// Commits what the chat has changed since the person's last message, under their request and its answer.
    pub async fn commit_touched(self: &Arc<Self>) -> Result<()> {
        let Some(turn) = self.state().await.turn.clone().filter(|turn| !turn.touched.is_empty()) else { return Ok(()) };
        let reply = transcript::last_reply(&self.cx.db).await?.filter(|(_, reply)| reply.tool_calls().next().is_none());
        let answer = reply.map(|(_, reply)| abridged(&reply.text(), 4000).replace('\0', "")).unwrap_or_default();
        let subject = if turn.request.is_empty() { "Work on the attached files" } else { &turn.request };
        let message = format!("{subject}\n\n{answer}");
        for project in &turn.touched {
            match commit(&self.services.files, self.workspace(), project, message.trim_end()).await {
                Err(error) if error.kind != Kind::NotFound => {
                    self.note(Entry::Notice(format!("The changes to {project} are saved, but not committed: {error}")))
                        .await?;
                }
                _ => {}
            }
        }
        let mut edit = self.edit().await;
        edit.turn()?.touched.clear();
        edit.save().await
    }
}

/// Puts projects back as they were, with a new commit, so that nothing is lost. Returns those that still exist.
pub async fn restore(files: &Files, call: &Call, checkpoints: BTreeMap<String, Option<String>>) -> Result<Vec<String>> {
    let mut restored = Vec::new();
    for (project, to) in checkpoints {
        match commit(files, call.workspace(), &project, UNCOMMITTED).await {
            Err(error) if error.kind == Kind::NotFound => continue,
            saved => saved?,
        };
        let reverted = match to {
            Some(to) => {
                call.invoke("revert_project", &json!({ "project": project, "commit": to }).to_string()).await.map(drop)
            }
            None => empty(files, call.workspace(), &project).await,
        };
        reverted.context(format!("can't restore the project {project}; rewind without the files instead"))?;
        restored.push(project);
    }
    Ok(restored)
}

async fn empty(files: &Files, workspace: &WorkspaceId, name: &str) -> Result<()> {
    let project = files.project(workspace, name)?;
    project.write(project.list().await?.into_iter().map(|entry| Change::delete(entry.path)).collect()).await?;
    commit(files, workspace, name, "Rewind the chat to before these files").await.map(drop)
}

/// Commits whatever is uncommitted. Returns the newest commit, if the project has any.
async fn commit(files: &Files, workspace: &WorkspaceId, project: &str, message: &str) -> Result<Option<String>> {
    Ok(files.project(workspace, project)?.commit(message, &Author::agent()).await?.commit)
}
