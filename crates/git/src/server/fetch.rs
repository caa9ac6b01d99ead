//! `git-upload-pack`: agrees with a client on what it has, and sends the rest.
//!
//! Each round is a request of its own, in which the client repeats what was agreed so far.

use gix_hash::ObjectId;
use gix_object::Kind;
use gix_packetline::Channel;
use wadi_error::{Error, Result};
use wadi_files::history::{Reader, Repository};

use super::{
    Reply, advertise,
    request::{self, Fetch, Request},
    shallow::{self, Boundary},
};
use crate::{
    pack::{self, Selection, Wish},
    spool::Spooled,
    wire::Message,
};

/// A failure is sent in the body, where git shows it to the person.
pub async fn answer(repository: &Repository, body: Result<Spooled>, version_2: bool, reply: Reply) -> Result<()> {
    let mut reader = repository.reader();
    let mut message = Message::default();
    let planned = async {
        match request::parse(body?, version_2)? {
            Request::Nothing => {}
            Request::ListRefs(arguments) => message = advertise::list(&repository.refs().await?, &arguments)?,
            Request::Fetch(fetch) => {
                let selection = negotiate(repository, &mut reader, &fetch, version_2, &mut message).await?;
                return Ok(selection.map(|selection| (selection, fetch.side_band)));
            }
        }
        Ok::<_, Error>(None)
    };
    match planned.await {
        Ok(None) => reply.send(message).await,
        Ok(Some((selection, side_band))) => {
            reply.send(message).await?;
            send_pack(repository, &mut reader, &selection, side_band, &reply).await
        }
        Err(error) => {
            let mut message = Message::default();
            message.line(format!("ERR {error}"))?;
            reply.send(message).await
        }
    }
}

/// Writes this round's answer to `message`. In the last round, returns what the pack will hold.
async fn negotiate(
    repository: &Repository,
    reader: &mut Reader,
    fetch: &Fetch,
    version_2: bool,
    message: &mut Message,
) -> Result<Option<Selection>> {
    let common = repository.known_commits(&fetch.haves).await?;
    let last_round = fetch.done || (version_2 && fetch.haves.is_empty());
    if version_2 && !last_round {
        message.line("acknowledgments")?;
        common.iter().try_for_each(|id| message.line(format!("ACK {id}")))?;
        if common.is_empty() {
            message.line("NAK")?;
        }
        message.flush()?;
        return Ok(None);
    }

    let refs = repository.refs().await?;
    let mut wish = Wish { wants: fetch.wants.clone(), common: common.clone(), thin: fetch.thin, ..Wish::default() };
    let theirs = repository.known_commits(&fetch.shallow).await?;
    wish.shallow.extend(theirs.iter().copied());
    wish.common.extend(theirs);

    if fetch.deepen.is_asked() {
        let tips = wanted_commits(repository, reader, &fetch.wants).await?;
        let Boundary { shallow, unshallow } =
            shallow::boundary(reader, &refs, &tips, &wish.shallow, &fetch.deepen).await?;
        if version_2 {
            message.line("shallow-info")?;
        }
        // libgit2 takes these lines only as git writes them.
        shallow.iter().try_for_each(|id| message.line_without_newline(format!("shallow {id}")))?;
        for id in unshallow {
            message.line_without_newline(format!("unshallow {id}"))?;
            wish.wants.extend(&reader.node(id).await?.parents);
        }
        if version_2 { message.delimiter() } else { message.flush() }?;
        wish.shallow.extend(shallow);
    }

    if version_2 {
        message.line("packfile")?;
    } else {
        acknowledge_version_0(fetch, &common, message)?;
    }
    if !last_round {
        return Ok(None);
    }
    if fetch.include_tags {
        wish.tags = refs;
    }
    pack::select(repository, reader, &wish).await.map(Some)
}

fn acknowledge_version_0(fetch: &Fetch, common: &[ObjectId], message: &mut Message) -> Result<()> {
    if fetch.haves.is_empty() && !fetch.done {
        // The opening round of a shallow fetch asks only for the boundary.
        return Ok(());
    }
    if fetch.multi_ack {
        common.iter().try_for_each(|id| message.line(format!("ACK {id} common")))?;
    }
    match common.last() {
        Some(id) if fetch.done || !fetch.multi_ack => Ok(message.line(format!("ACK {id}"))?),
        _ => Ok(message.line("NAK")?),
    }
}

async fn wanted_commits(repository: &Repository, reader: &mut Reader, wants: &[ObjectId]) -> Result<Vec<ObjectId>> {
    let mut commits = Vec::new();
    for (id, header) in wants.iter().zip(repository.describe(wants).await?) {
        if let Some(header) = header
            && let (commit, Kind::Commit) = reader.peel(*id, header.kind, &mut Vec::new()).await?
        {
            commits.push(commit);
        }
    }
    Ok(commits)
}

async fn send_pack(
    repository: &Repository,
    reader: &mut Reader,
    selection: &Selection,
    side_band: bool,
    reply: &Reply,
) -> Result<()> {
    if !side_band {
        return pack::write(repository, reader, selection, async |piece| reply.send(Message(piece.to_vec())).await)
            .await;
    }
    let written = pack::write(repository, reader, selection, async |piece| {
        let mut message = Message::default();
        message.channel(Channel::Data, piece)?;
        reply.send(message).await
    });
    let mut end = Message::default();
    match written.await {
        Ok(()) => end.flush()?,
        Err(error) if error.kind == wadi_error::Kind::Cancelled => return Err(error),
        Err(error) => end.channel(Channel::Error, format!("{error}\n").as_bytes())?,
    }
    reply.send(end).await
}
