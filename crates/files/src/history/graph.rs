//! Walks the graph of commits.

use std::collections::BinaryHeap;

use gix_hash::ObjectId;
use gix_hashtable::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use wadi_error::Result;

use super::Reader;

/// What a walk needs to know of a commit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    pub id: ObjectId,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    /// One more than its highest parent's. Unlike the time, it can be trusted to order commits.
    pub generation: u32,
}

#[derive(Default)]
pub struct Range {
    /// Children come before their parents.
    pub commits: Vec<Node>,
    /// The excluded commits that are a parent of one of those, or are shallow: the nearest that the other side has.
    pub edge: Vec<Node>,
}

impl Reader {
    /// The commits that `tips` lead to and `excluded` don't. Neither side looks at the parents of a `shallow` commit.
    /// The walk ends as soon as all that is left is excluded.
    pub async fn range(&mut self, tips: &[ObjectId], excluded: &[ObjectId], shallow: &HashSet) -> Result<Range> {
        let mut is_excluded = HashMap::<ObjectId, bool>::default();
        let mut queue = BinaryHeap::new();
        let mut included_in_queue = 0usize;
        let mut arrivals: Vec<_> =
            excluded.iter().map(|id| (*id, true)).chain(tips.iter().map(|id| (*id, false))).collect();
        let mut range = Range::default();
        loop {
            for (id, exclude) in arrivals.drain(..) {
                match is_excluded.get(&id) {
                    None => {
                        queue.push((self.node(id).await?.generation, id));
                        included_in_queue += usize::from(!exclude);
                    }
                    Some(false) if exclude => included_in_queue -= 1,
                    Some(_) => continue,
                }
                is_excluded.insert(id, exclude);
            }
            let Some((_, id)) = queue.pop().filter(|_| included_in_queue > 0) else { break };
            let (node, exclude) = (self.node(id).await?, is_excluded[&id]);
            if !shallow.contains(&id) {
                arrivals.extend(node.parents.iter().map(|parent| (*parent, exclude)));
            }
            if !exclude {
                included_in_queue -= 1;
                range.commits.push(node);
            }
        }

        let parents = range.commits.iter().flat_map(|node| &node.parents);
        let neighbours: HashSet =
            parents.chain(shallow).filter(|id| is_excluded.get(*id) == Some(&true)).copied().collect();
        for id in neighbours {
            range.edge.push(self.node(id).await?);
        }
        Ok(range)
    }

    /// Whether `commit` is `descendant` or comes before it.
    pub async fn is_ancestor(&mut self, commit: ObjectId, descendant: ObjectId) -> Result<bool> {
        Ok(self.range(&[commit], &[descendant], &HashSet::default()).await?.commits.is_empty())
    }
}
