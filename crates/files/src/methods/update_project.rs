use schemars::JsonSchema;
use serde::Deserialize;
use wadi_catalog::{Call, Effect, Method};
use wadi_error::Result;

use crate::{Files, ProjectSummary, actor::lifecycle::Describe};

pub struct UpdateProject(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    project: String,
    description: String,
}

impl Method for UpdateProject {
    const NAME: &str = "update_project";
    const GROUP: &str = super::PROJECTS;
    const DESCRIPTION: &str = "Change a project's description. For another name, use `fork_project`.";
    const EXAMPLE: &str = r#"{"project": "shop", "description": "The storefront and its admin pages"}"#;
    const EFFECT: Effect = Effect::Write;
    type Args = Args;
    type Output = ProjectSummary;

    async fn call(&self, call: &Call, args: Args) -> Result<ProjectSummary> {
        let description = super::checked_description(args.description)?;
        self.0.project(call.workspace(), &args.project)?.call(Describe(description.clone())).await?;
        Ok(ProjectSummary { name: args.project, description })
    }
}
