//! Works out where a shallow client's history will end.

use std::collections::VecDeque;

use gix_hash::ObjectId;
use gix_hashtable::HashSet;
use wadi_error::{Error, Result};
use wadi_files::history::{Reader, Ref};

use super::request::Deepen;

#[derive(Default)]
pub struct Boundary {
    /// Commits that will lack their parents, and didn't before.
    pub shallow: Vec<ObjectId>,
    /// Commits that lacked their parents, and now get them.
    pub unshallow: Vec<ObjectId>,
}

pub async fn boundary(
    reader: &mut Reader,
    refs: &[Ref],
    tips: &[ObjectId],
    theirs: &HashSet,
    deepen: &Deepen,
) -> Result<Boundary> {
    let mut starts = tips.to_vec();
    let mut limit = deepen.depth.unwrap_or(u32::MAX);
    if deepen.relative && deepen.depth.is_some() {
        starts = theirs.iter().copied().collect();
        let elsewhere = reader.range(&starts, tips, &HashSet::default()).await?.commits;
        let elsewhere: HashSet = elsewhere.iter().map(|node| node.id).collect();
        starts.retain(|id| !elsewhere.contains(id));
        limit = limit.saturating_add(1);
    }
    let allowed: Option<HashSet> = if deepen.not.is_empty() {
        None
    } else {
        let excluded = deepen.not.iter().map(|name| find(refs, name)).collect::<Result<Vec<_>>>()?;
        Some(reader.range(tips, &excluded, &HashSet::default()).await?.commits.iter().map(|node| node.id).collect())
    };

    // Breadth first, so that each commit is met at its least depth.
    let mut boundary = Boundary::default();
    let mut seen = HashSet::default();
    let mut queue: VecDeque<_> = starts.into_iter().filter(|id| seen.insert(*id)).map(|id| (id, 1)).collect();
    while let Some((id, depth)) = queue.pop_front() {
        let node = reader.node(id).await?;
        let mut ends_here = false;
        for parent in &node.parents {
            ends_here = ends_here
                || depth >= limit
                || allowed.as_ref().is_some_and(|allowed| !allowed.contains(parent))
                || match deepen.since {
                    Some(since) => reader.node(*parent).await?.time < since,
                    None => false,
                };
        }
        match (ends_here, theirs.contains(&id)) {
            (true, false) => boundary.shallow.push(id),
            (false, true) => boundary.unshallow.push(id),
            _ => {}
        }
        if !ends_here {
            queue.extend(node.parents.iter().filter(|parent| seen.insert(**parent)).map(|parent| (*parent, depth + 1)));
        }
    }
    Ok(boundary)
}

fn find(refs: &[Ref], name: &str) -> Result<ObjectId> {
    Ref::find(refs, name)
        .map(Ref::target)
        .ok_or_else(|| Error::not_found(format!("there is no branch or tag {name:.200} to exclude")))
}
