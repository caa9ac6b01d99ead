//! Builds the index beside the mailbox, when writes pause. A crash loses only time: the next wake starts it again.

use std::{io::Read, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use wadi_actor::{ActorRef, Answer, Context, Handle, Routes};
use wadi_error::Result;

use super::{
    FILE_COST, Nature,
    segment::{SEGMENT_BLOBS, Segment, SegmentBuilder},
};
use crate::{
    BlobRef, Services,
    actor::ProjectActor,
    blobs::{self, Blobs, Content, PAGE_BYTES},
    streams::{self, CHUNK_BYTES},
};

/// Less than this is scanned in a millisecond or two, so most projects never have an index.
const MIN_BACKLOG: u64 = 4 << 20;
/// With this much to do, indexing no longer waits for writes to pause.
const URGENT_BACKLOG: u64 = 256 << 20;
const PAUSE: Duration = Duration::from_millis(250);
const PLANNED_BLOBS: usize = 128 * SEGMENT_BLOBS;

pub(super) fn routes(routes: &mut Routes<ProjectActor>) {
    routes.answer::<IndexPressure>().handle::<PlanIndex>().handle::<AddSegment>();
}

impl ProjectActor {
    pub fn index_if_behind(&self, cx: &Context) {
        if self.index.backlog < MIN_BACKLOG || self.index.is_building() {
            return;
        }
        let (building, project, blobs, services) =
            (self.index.builder.clone(), cx.myself(), self.blobs.clone(), self.services.clone());
        cx.spawn(async move {
            if let Err(error) = catch_up(&project, &blobs, &services).await {
                tracing::warn!(project = %project.id(), %error, "indexing stopped; searches scan what it left");
            }
            drop(building);
        });
    }
}

async fn catch_up(project: &ActorRef<ProjectActor>, blobs: &Blobs, services: &Arc<Services>) -> Result<()> {
    let mut last_revision = None;
    loop {
        let (revision, is_urgent) = project.ask(IndexPressure).await?;
        if last_revision.replace(revision) != Some(revision) && !is_urgent {
            tokio::time::sleep(PAUSE).await;
            continue;
        }
        let plan = project.call(PlanIndex).await?;
        if plan.is_empty() {
            return Ok(());
        }
        for members in plan.chunks(SEGMENT_BLOBS) {
            let turn = services.indexer.acquire().await;
            let segment = build(blobs, members).await?;
            drop(turn);
            project.call(AddSegment(segment)).await?;
        }
    }
}

async fn build(blobs: &Blobs, members: &[BlobRef]) -> Result<Segment> {
    let mut builder = streams::blocking(|| Ok(SegmentBuilder::new())).await?;
    for page in streams::pages(members.iter().copied(), PAGE_BYTES / 4, BlobRef::page_bytes) {
        let (contents, shelf) = (blobs.contents(&blobs::ids_of(&page)).await?, blobs.shelf.clone());
        builder = streams::blocking(move || {
            for (blob, content) in page.into_iter().zip(contents) {
                match content {
                    Content::Inline(data) => _ = start(&mut builder, blob, &data),
                    shelved => add_stream(&mut builder, blob, streams::reader(shelved.open(&shelf, None)))?,
                }
            }
            Ok(builder)
        })
        .await?;
    }
    streams::blocking(|| Ok(builder.finish())).await
}

/// Returns whether the rest of the blob is wanted.
fn start(builder: &mut SegmentBuilder, blob: BlobRef, head: &[u8]) -> bool {
    let nature = Nature::of(head);
    builder.start_blob(blob.id, nature);
    if nature == Nature::Text {
        builder.add_text(head);
    }
    nature == Nature::Text
}

fn add_stream(builder: &mut SegmentBuilder, blob: BlobRef, mut content: impl Read) -> Result<()> {
    let mut chunk = Vec::new();
    content.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk)?;
    if start(builder, blob, &chunk) {
        while let length @ 1.. = content.read(&mut chunk)? {
            builder.add_text(&chunk[..length]);
        }
    }
    Ok(())
}

/// The reply is the project's revision, and whether indexing is urgent.
#[derive(Serialize, Deserialize)]
pub(crate) struct IndexPressure;

impl Answer<IndexPressure> for ProjectActor {
    type Reply = (u64, bool);

    async fn answer(&self, _: &Context, _: IndexPressure) -> Result<Self::Reply> {
        Ok((self.revision(), self.index.backlog >= URGENT_BACKLOG))
    }
}

/// The reply is the blobs to index next, or none if too few are left to be worth it.
#[derive(Serialize, Deserialize)]
pub(crate) struct PlanIndex;

impl Handle<PlanIndex> for ProjectActor {
    type Reply = Vec<BlobRef>;

    async fn handle(&mut self, cx: &Context, _: PlanIndex) -> Result<Self::Reply> {
        self.index.prune(&cx.db, &self.tree).await?;
        let cost = |blobs: &[BlobRef]| blobs.iter().map(|blob| blob.size + FILE_COST).sum::<u64>();
        let mut plan = self.index.uncovered(&self.tree);
        let planned = if cost(&plan) < MIN_BACKLOG { 0 } else { plan.len().min(PLANNED_BLOBS) };
        self.index.backlog = cost(&plan.split_off(planned));
        Ok(plan)
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct AddSegment(Segment);

impl Handle<AddSegment> for ProjectActor {
    type Reply = ();

    async fn handle(&mut self, cx: &Context, AddSegment(segment): AddSegment) -> Result<()> {
        self.index.add(&cx.db, segment).await
    }
}
