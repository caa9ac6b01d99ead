//! Going back to an earlier message, in this chat or in a copy.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wadi_actor::{Answer, Context, Handle, sql};
use wadi_catalog::{Call, Caller};
use wadi_error::{Error, Result};

use super::Chat;
use crate::{
    Rewound, checkpoints,
    entry::Entry,
    event::Update,
    index::{self, Forget, Said},
    prompt::WORKSPACE_PROJECT,
    referenced,
    transcript::{self, Stored},
};

#[derive(Serialize, Deserialize)]
pub struct Rewind {
    pub message: u64,
    pub files: bool,
    pub caller: Caller,
}

impl Handle<Rewind> for Chat {
    type Reply = Rewound;

    async fn handle(&mut self, cx: &Context, Rewind { message, files, caller }: Rewind) -> Result<Rewound> {
        let mut edit = self.session.edit().await;
        if edit.state.parent.is_some() {
            return Err(Error::conflict("this is a subagent's chat; rewind the chat that started it"));
        }
        if edit.state.turn.is_some() {
            return Err(Error::conflict("the chat is in the middle of a turn; stop it first"));
        }
        let Some(Stored { entry: Entry::User(input), .. }) = transcript::get(&cx.db, message).await? else {
            return Err(no_such_request(message));
        };

        // The files come first: if that is cut off, the same rewind can be asked for again.
        let mut earliest = BTreeMap::new();
        for stored in transcript::of_kind(&cx.db, "checkpoint", message).await? {
            if let (true, Entry::Checkpoint { project, commit }) = (files, stored.entry) {
                earliest.entry(project).or_insert(commit);
            }
        }
        let call = Call::new(self.session.services.catalog.clone(), caller);
        let workspace = self.session.services.files.project(call.workspace(), WORKSPACE_PROJECT)?;
        let referenced = referenced::list(&workspace).await?;
        let projects = checkpoints::restore(&self.session.services.files, &call, earliest).await;
        referenced::keep(&workspace, referenced).await?;
        let projects = projects?;

        let summary = "SELECT id FROM entries WHERE id < ? AND kind = 'summary' ORDER BY id DESC LIMIT 1";
        edit.state.summary = cx.db.first(sql!(summary, message)).await?;
        edit.state.instructed.clear();
        edit.state.todos.clear();
        // Subagents stay on record, as the journal does, to be deleted with the chat.
        edit.batch.push(sql!("DELETE FROM entries WHERE id >= ? AND kind != 'subagent'", message));
        let forget = Forget { chat: self.session.id().into(), from: message };
        edit.batch.post(&index::of(&cx.actors, &cx.id.workspace), forget)?;
        edit.emit(Update::Rewound { message })?;
        edit.emit(Update::Todos { todos: Vec::new() })?;
        edit.save().await?;
        Ok(Rewound { text: input.text, attachments: input.attachments, projects })
    }
}

fn no_such_request(message: u64) -> Error {
    Error::not_found(format!("this chat has no user message {message}"))
}

/// The entry that a fork ends before: a user message, or else the end of the chat. No call is parted from its result.
#[derive(Serialize, Deserialize)]
pub struct GetForkPoint(pub Option<u64>);

impl Answer<GetForkPoint> for Chat {
    type Reply = u64;

    async fn answer(&self, cx: &Context, GetForkPoint(message): GetForkPoint) -> Result<u64> {
        let state = self.session.state().await;
        match message {
            None if state.turn.is_none() => Ok(state.last_entry + 1),
            None => Err(Error::conflict("the chat is in the middle of a turn; stop it, or fork from a message")),
            Some(message) => match transcript::get(&cx.db, message).await? {
                Some(Stored { entry: Entry::User(_), .. }) => Ok(message),
                _ => Err(no_such_request(message)),
            },
        }
    }
}

/// Adds a page of another chat's entries.
#[derive(Serialize, Deserialize)]
pub struct Import(pub Vec<Stored>);

impl Handle<Import> for Chat {
    type Reply = ();

    async fn handle(&mut self, _: &Context, Import(entries): Import) -> Result<()> {
        let mut edit = self.session.edit().await;
        for stored in entries.iter().filter(|stored| !matches!(stored.entry, Entry::Subagent(_))) {
            edit.insert(stored)?;
        }
        edit.publish(entries.iter().filter_map(Said::of).collect())?;
        edit.save().await
    }
}
