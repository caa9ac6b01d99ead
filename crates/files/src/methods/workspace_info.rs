use futures::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use crate::{
    Files,
    actor::lifecycle::{Measure, Usage},
};

const PROJECTS_AT_ONCE: usize = 4;

pub struct WorkspaceInfo(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// Reports on this project alone.
    project: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    workspace: String,
    /// The most bytes that each project may store.
    quota_bytes: u64,
    projects: Vec<Usage>,
}

impl Method for WorkspaceInfo {
    const NAME: &str = "workspace_info";
    const GROUP: &str = super::PROJECTS;
    const DESCRIPTION: &str = "Show how many files and bytes each project holds, and the quota.";
    const EXAMPLE: &str = "{}";
    const KEYWORDS: &str = "disk usage storage size space limit";
    const EFFECT: Effect = Effect::Read;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, args: Args) -> Result<Output> {
        let measure = async |name: String| self.0.project(call.workspace(), &name)?.ask(Measure).await;
        let projects = match args.project {
            Some(name) => vec![measure(name).await?],
            None => {
                let all: Vec<_> =
                    self.0.list_projects(call.workspace()).await?.into_iter().map(|each| measure(each.name)).collect();
                let mut measured: Vec<_> = stream::iter(all).buffered(PROJECTS_AT_ONCE).collect().await;
                // One may have been deleted since it was listed.
                measured.retain(|usage| !usage.as_ref().is_err_and(|error| error.kind == wadi_error::Kind::NotFound));
                measured.into_iter().collect::<Result<_>>()?
            }
        };
        Ok(Output { workspace: call.workspace().to_string(), quota_bytes: self.0.services.settings.quota, projects })
    }
}
