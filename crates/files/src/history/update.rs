//! The last step of a push: judges each ref's update, and applies those that pass in one transaction.

use std::{
    collections::{BTreeMap, HashSet},
    ops::Bound,
};

use gix_hash::ObjectId;
use gix_object::Kind;
use serde::{Deserialize, Serialize};
use wadi_actor::{Context, Handle, sql};
use wadi_error::{Error, Result};

use super::{
    MAIN, Reader, Ref, RefUpdate,
    checkout::Checkout,
    refs::MAX_NAME_BYTES,
    store::{Store, set_ref},
    transfer::close_transfer,
};
use crate::actor::ProjectActor;

#[derive(Serialize, Deserialize)]
pub(crate) struct UpdateRefs {
    pub transfer: u64,
    pub updates: Vec<RefUpdate>,
    pub policy: Policy,
}

/// Main only ever moves forward. This says what goes for the other refs.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Policy {
    /// Each may move anywhere, and is judged alone.
    Push,
    /// One refusal refuses all.
    AtomicPush,
    /// Branches only move forward, and tags stay. If main is refused, all are.
    Import,
}

impl Policy {
    fn advice(self) -> &'static str {
        match self {
            Self::Import => "Import into a new project, or merge the two with git and push the result",
            _ => "Commit any work in Wadi (the `commit` method), run `git pull`, then push again",
        }
    }
}

impl Handle<UpdateRefs> for ProjectActor {
    type Reply = Vec<Option<Error>>;

    async fn handle(
        &mut self,
        cx: &Context,
        UpdateRefs { transfer, updates, policy }: UpdateRefs,
    ) -> Result<Self::Reply> {
        let store = self.history(cx)?;
        store.check_open(transfer).await?;
        let mut reader = store.reader();
        let mut refs: BTreeMap<_, _> = store.refs().await?.into_iter().map(|found| (found.name, found.id)).collect();
        let mut batch = vec![close_transfer()];
        let (mut checkout, mut named) = (None, HashSet::new());
        let mut refusals = vec![None; updates.len()];

        // Deletions go first, so that one push can replace the branch `a` with `a/b`.
        let mut order: Vec<_> = updates.iter().enumerate().collect();
        order.sort_by_key(|(_, update)| update.new.is_some());
        for (place, update) in order {
            let judged = async {
                if !named.insert(&update.name) {
                    return Err(Error::invalid("the push names this ref twice"));
                }
                check_name_and_place(update, &refs)?;
                let target = target(&store, &mut reader, update).await?;
                if update.name == MAIN || policy == Policy::Import {
                    check_moves_forward(&mut reader, update, policy).await?;
                }
                if update.name == MAIN {
                    checkout = Some(self.follow_main(&store, &mut reader, update, policy).await?);
                }
                Ok(target)
            };
            match judged.await {
                Ok(Some(target)) => {
                    batch.push(set_ref(&target));
                    refs.insert(target.name, target.id);
                }
                Ok(None) => {
                    batch.push(sql!("DELETE FROM git_refs WHERE name = ?", &update.name));
                    refs.remove(&update.name);
                }
                Err(refusal) => refusals[place] = Some(refusal),
            }
        }
        RefUpdate::check_count(refs.len())?;

        let mut refused = updates.iter().zip(&refusals).filter(|(_, refusal)| refusal.is_some());
        let refuse_all = match policy {
            Policy::Push => false,
            Policy::AtomicPush => refused.next().is_some(),
            Policy::Import => refused.any(|(update, _)| update.name == MAIN),
        };
        if refuse_all || refusals.iter().all(Option::is_some) {
            store.discard_transfer().await?;
            let with_the_rest = || Some(Error::conflict("another ref of this atomic push was refused"));
            return Ok(refusals.into_iter().map(|refusal| refusal.or_else(with_the_rest)).collect());
        }
        match checkout {
            Some(checkout) => self.check_out(cx, &mut reader, checkout, batch).await?,
            None => self.apply_with_history(cx, Vec::new(), batch).await?,
        }
        Ok(refusals)
    }
}

impl ProjectActor {
    /// What moving main does to the files, unless it would overwrite uncommitted work.
    async fn follow_main(
        &self,
        store: &Store,
        reader: &mut Reader,
        update: &RefUpdate,
        policy: Policy,
    ) -> Result<Checkout> {
        let new = update.new.ok_or_else(|| Error::conflict("main holds the project's files, and can't be deleted"))?;
        let old_tree = match update.old {
            Some(old) => Some(reader.node(old).await?.tree),
            None => None,
        };
        let new_tree = reader.node(new).await?.tree;
        let advice = format!("{}. If .gitignore names that file, move or delete it instead", policy.advice());
        let plan = self.plan_checkout(reader, old_tree, new_tree, &advice).await?;
        match self.exposed_by(store, reader, &plan, new_tree).await? {
            Some(path) => Err(Error::conflict(format!(
                "this takes {path:?}, a file that only Wadi has, out of .gitignore, so the next commit would include \
                 it. Delete that file in Wadi first, or change .gitignore there"
            ))),
            None => Ok(plan),
        }
    }
}

async fn check_moves_forward(reader: &mut Reader, update: &RefUpdate, policy: Policy) -> Result<()> {
    let (Some(old), Some(new)) = (update.old, update.new) else { return Ok(()) };
    match update.name.strip_prefix("refs/heads/") {
        Some(_) if reader.is_ancestor(old, new).await? => Ok(()),
        Some(branch) => Err(Error::conflict(format!("{branch} has commits that this would drop. {}", policy.advice()))),
        None => Err(Error::conflict("it exists already")),
    }
}

fn check_name_and_place(RefUpdate { name, old, new }: &RefUpdate, refs: &BTreeMap<String, ObjectId>) -> Result<()> {
    let legal = name.strip_prefix("refs/").is_some_and(|rest| rest.contains('/'))
        && name != "refs/heads/HEAD"
        && gix_validate::reference::name(name.as_str().into()).is_ok();
    if !legal || name.len() > MAX_NAME_BYTES {
        return Err(Error::invalid(format!("this is not a legal ref name of at most {MAX_NAME_BYTES} bytes")));
    }
    if refs.get(name) != old.as_ref() {
        return Err(Error::conflict("it moved meanwhile. Run `git pull`, then push again"));
    }

    // A clone keeps refs as files, so one can't be the folder of another. Main's place is always kept.
    let as_folder = format!("{name}/");
    let mut after = refs.range::<str, _>((Bound::Included(as_folder.as_str()), Bound::Unbounded));
    let below = after.next().map(|(other, _)| other.as_str()).filter(|other| other.starts_with(&as_folder));
    let mut above = name.match_indices('/').map(|(end, _)| &name[..end]);
    match below.or_else(|| above.find(|other| *other == MAIN || refs.contains_key(*other))) {
        Some(other) if new.is_some() => Err(Error::conflict(format!("it can't exist beside {other}"))),
        _ => Ok(()),
    }
}

/// The ref as it will be, or `None` if it is deleted.
async fn target(store: &Store, reader: &mut Reader, update: &RefUpdate) -> Result<Option<Ref>> {
    let Some(id) = update.new else { return Ok(None) };
    let row = store.rows(&[id]).await?.pop().flatten();
    let kind = row.ok_or_else(|| Error::invalid(format!("the object {id} is missing")))?.header.kind;
    if update.name.starts_with("refs/heads/") && kind != Kind::Commit {
        return Err(Error::invalid(format!("a branch must point to a commit, not a {kind}")));
    }
    let (peeled, _) = reader.peel(id, kind, &mut Vec::new()).await?;
    Ok(Some(Ref { name: update.name.clone(), id, peeled: Some(peeled).filter(|peeled| *peeled != id) }))
}
