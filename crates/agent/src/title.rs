//! Naming a chat after its first message.

use std::sync::Arc;

use wadi_error::Result;
use wadi_model::{Message, Request};

use crate::{
    entry::UserInput,
    session::{Edit, Session},
    spending::Charge,
    text::{abridged, headline},
};

const CHARACTERS: usize = 60;
const INSTRUCTIONS: &str = "Write a title of at most six words for a chat that starts with the message below, in the \
    message's language. Don't answer the message. Reply with the title alone, without quotes.";

/// Titles the chat at once. A message that is too long to be its own title gets a better one from the model, later.
pub fn first(edit: &mut Edit<'_>, input: &UserInput) -> Result<String> {
    let title = match input.attachments.first() {
        _ if edit.state.replay => "Replay: a todo app".into(),
        Some(attachment) if input.text.trim().is_empty() => headline(&attachment.path, CHARACTERS),
        _ => headline(&input.text, CHARACTERS),
    };
    edit.set_title(title.clone())?;
    if !edit.state.replay && input.text.trim().chars().nth(CHARACTERS).is_some() {
        let (session, stand_in, text) = (edit.session.clone(), title.clone(), abridged(&input.text, 2000));
        edit.session.cx.spawn(async move {
            if let Err(error) = improve(&session, &stand_in, text).await {
                tracing::debug!(chat = session.id(), %error, "the chat keeps its first title");
            }
        });
    }
    Ok(title)
}

async fn improve(session: &Arc<Session>, stand_in: &str, text: String) -> Result<()> {
    let (models, name) = (&session.services.models, session.state().await.model.clone());
    let config = models.load(session.workspace()).await?.config(name.as_deref())?;
    session.load_caps().await?;
    session.check_caps().await?;
    let reply = models.client.complete(&config, &Request::new(INSTRUCTIONS, [&Message::user(text)], &[])).await?;
    let title = headline(reply.message.text().trim().trim_matches(['"', '*', '#', ' ']), CHARACTERS);
    let mut edit = session.edit().await;
    edit.charge(Charge::of(&reply))?;
    if edit.state.title == stand_in && !title.is_empty() {
        edit.set_title(title)?;
        edit.publish(Vec::new())?;
    }
    edit.save().await?;
    session.cx.db.flush().await
}
