//! A chat's place in its projects' history: a checkpoint before it changes one, and a commit after.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wadi_actor::{Batch, WorkspaceId, sql};
use wadi_catalog::Call;
use wadi_error::{Context, Kind, Result};
use wadi_files::{Files, history::Author};

use crate::{entry::Entry, session::Session, state::TurnState, text::abridged, transcript};

const UNCOMMITTED: &str = "Save changes made outside the chat";

/// A call is about to change a project.
#[derive(Clone, Serialize, Deserialize)]
pub struct Touch {
    pub project: String,
    purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Purpose {
    Create,
    Change,
    Deploy,
}

impl Touch {
    pub fn named_in(method: &str, arguments: &Value) -> Vec<Self> {
        let named = |field: &str, purpose| Some(Self { project: arguments.get(field)?.as_str()?.into(), purpose });
        let touches = match method {
            "create_project" | "fork_project" => vec![named("name", Purpose::Create)],
            "deploy_project" if arguments["dry_run"] != true => vec![named("project", Purpose::Deploy)],
            // A checkpoint's commit would take the changes that this one is for.
            "commit" => vec![],
            "copy" => vec![named("to_project", Purpose::Change).or_else(|| named("project", Purpose::Change))],
            _ => vec![named("project", Purpose::Change), named("to_project", Purpose::Change)],
        };
        touches.into_iter().flatten().collect()
    }
}

impl Session {
    pub async fn touch(self: &Arc<Self>, touch: Touch) -> Result<()> {
        if let Some(parent) = self.parent().await {
            return parent.call(touch).await;
        }
        let Touch { project, purpose } = touch;
        let _alone = self.checkpointing.lock().await;
        let subject = self.state().await.turn.as_ref().filter(|turn| turn.touched.contains(&project)).map(subject);
        match subject {
            // The deploy would commit the changes itself, and it doesn't know what they are for.
            Some(subject) if purpose == Purpose::Deploy => return self.commit_or_say(&project, &subject).await,
            Some(_) => return Ok(()),
            None => {}
        }
        let commit = match commit(&self.services.files, self.workspace(), &project, UNCOMMITTED).await {
            Err(error) if error.kind == Kind::NotFound && purpose == Purpose::Create => None,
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
        let message = format!("{}\n\n{answer}", subject(&turn));
        for project in &turn.touched {
            self.commit_or_say(project, message.trim_end()).await?;
        }
        let mut edit = self.edit().await;
        edit.turn()?.touched.clear();
        edit.save().await
    }

    async fn commit_or_say(self: &Arc<Self>, project: &str, message: &str) -> Result<()> {
        match commit(&self.services.files, self.workspace(), project, message).await {
            Ok(_) => Ok(()),
            Err(error) if error.kind == Kind::NotFound => self.forget_checkpoints(project).await,
            Err(error) => {
                self.note(Entry::Notice(format!("The changes to {project} are saved, but not committed: {error}")))
                    .await
            }
        }
    }

    /// The project is gone, or was never made. A later one of that name is not this chat's to put back.
    async fn forget_checkpoints(&self, missing: &str) -> Result<()> {
        let checkpoints = transcript::of_kind(&self.cx.db, "checkpoint", 0).await?.into_iter();
        let stale = checkpoints
            .filter(|stored| matches!(&stored.entry, Entry::Checkpoint { project, .. } if project == missing));
        self.cx
            .db
            .stage(stale.map(|stored| sql!("DELETE FROM entries WHERE id = ?", stored.id)).collect::<Batch>())
            .await
            .map(drop)
    }
}

fn subject(turn: &TurnState) -> String {
    if turn.request.trim().is_empty() { "Work on the attached files".into() } else { turn.request.clone() }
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
            None => files.project(call.workspace(), &project)?.revert_to_start(&Author::agent()).await.map(drop),
        };
        reverted.context(format!("can't restore the project {project}; rewind without the files instead"))?;
        restored.push(project);
    }
    Ok(restored)
}

/// Commits whatever is uncommitted. Returns the newest commit, if the project has any.
async fn commit(files: &Files, workspace: &WorkspaceId, project: &str, message: &str) -> Result<Option<String>> {
    Ok(files.project(workspace, project)?.commit(message, &Author::agent()).await?.commit)
}
