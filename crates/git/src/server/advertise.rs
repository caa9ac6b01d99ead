//! Tells a client what the server can do and which refs it has.

use wadi_error::Result;
use wadi_files::history::{MAIN, Ref};

use crate::{
    Service,
    wire::{AGENT, Message, NO_OBJECT},
};

const FETCH: &str = "multi_ack_detailed thin-pack side-band-64k shallow deepen-since deepen-not deepen-relative \
                     no-progress include-tag allow-tip-sha1-in-want allow-reachable-sha1-in-want";
const PUSH: &str = "report-status delete-refs side-band-64k quiet atomic ofs-delta";

pub fn service(refs: &[Ref], service: Service, version_2: bool) -> Result<Message> {
    let mut message = Message::default();
    message.line(format!("# service={}", service.name()))?;
    message.flush()?;

    let mut listed = Vec::new();
    let capabilities = match service {
        Service::UploadPack if version_2 => {
            for line in ["version 2", AGENT, "ls-refs=unborn", "fetch=shallow", "object-format=sha1"] {
                message.line(line)?;
            }
            message.flush()?;
            return Ok(message);
        }
        Service::UploadPack => {
            listed.extend(main(refs).map(|main| format!("{} HEAD", main.id)));
            format!("{FETCH} symref=HEAD:{MAIN}")
        }
        Service::ReceivePack => PUSH.to_owned(),
    };
    for Ref { name, id, peeled } in refs {
        listed.push(format!("{id} {name}"));
        listed.extend(peeled.filter(|_| service == Service::UploadPack).map(|id| format!("{id} {name}^{{}}")));
    }

    // Capabilities ride on the first ref, so an empty repository has to make one up.
    let mut listed = listed.into_iter();
    let first = listed.next().unwrap_or_else(|| format!("{NO_OBJECT} capabilities^{{}}"));
    message.line(format!("{first}\0{capabilities} object-format=sha1 {AGENT}"))?;
    listed.try_for_each(|line| message.line(line))?;
    message.flush()?;
    Ok(message)
}

/// Version 2's `ls-refs` command.
pub fn list(refs: &[Ref], arguments: &[String]) -> Result<Message> {
    let asked = |option: &str| arguments.iter().any(|argument| argument == option);
    let prefixes: Vec<_> = arguments.iter().filter_map(|argument| argument.strip_prefix("ref-prefix ")).collect();
    // Prefixes only save traffic, and clients filter again. Many of them would cost more than they save.
    let wanted = |name: &str| !(1..=256).contains(&prefixes.len()) || prefixes.iter().any(|p| name.starts_with(p));
    let (symrefs, peel) = (asked("symrefs"), asked("peel"));

    let mut message = Message::default();
    let target = if symrefs { format!(" symref-target:{MAIN}") } else { String::new() };
    match main(refs) {
        _ if !wanted("HEAD") => {}
        Some(main) => message.line(format!("{} HEAD{target}", main.id))?,
        None if asked("unborn") && symrefs => message.line(format!("unborn HEAD{target}"))?,
        None => {}
    }
    for Ref { name, id, peeled } in refs.iter().filter(|found| wanted(&found.name)) {
        match peeled {
            Some(peeled) if peel => message.line(format!("{id} {name} peeled:{peeled}"))?,
            _ => message.line(format!("{id} {name}"))?,
        }
    }
    message.flush()?;
    Ok(message)
}

fn main(refs: &[Ref]) -> Option<&Ref> {
    refs.iter().find(|found| found.name == MAIN)
}
