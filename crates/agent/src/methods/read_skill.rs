use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wadi_catalog::{Call, Effect, Method, View};
use wadi_error::Result;
use wadi_files::Files;

use crate::skills;

pub struct ReadSkill(pub Files);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    name: String,
    /// Another file that the skill refers to.
    path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    content: String,
}

impl Method for ReadSkill {
    const NAME: &str = "read_skill";
    const GROUP: &str = super::GROUP;
    const DESCRIPTION: &str = "Load a skill's instructions.";
    const EXAMPLE: &str = r#"{"name": "workers"}"#;
    const KEYWORDS: &str = "guide how to manual";
    const EFFECT: Effect = Effect::Read;
    const DIRECT: bool = true;
    type Args = Args;
    type Output = Output;

    async fn call(&self, call: &Call, Args { name, path }: Args) -> Result<Output> {
        let path = path.as_deref().filter(|path| !path.is_empty()).unwrap_or(skills::MAIN_FILE);
        Ok(Output { content: skills::read(&self.0, call.workspace(), &name, path.trim_start_matches("./")).await? })
    }

    fn view(output: Output) -> View {
        View::text(output.content)
    }
}
