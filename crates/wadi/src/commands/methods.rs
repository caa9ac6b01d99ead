//! `wadi methods`.

use std::process::ExitCode;

use clap::Args;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use wadi_error::{Error, Result};

use super::print;
use crate::client::Client;

#[derive(Args)]
pub struct Methods {
    /// A method to explain
    name: Option<String>,
    /// Print the whole reference, in Markdown
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
}

#[derive(Deserialize)]
struct Listed {
    name: String,
    summary: String,
}

#[derive(Deserialize)]
struct Described {
    description: String,
    signature: String,
    example: String,
}

impl Methods {
    pub async fn run(self) -> Result<ExitCode> {
        let client = Client::find()?;
        if self.markdown {
            let page = client.send(client.request(Method::GET, &["methods.md"])).await?.text().await;
            return print(page.map_err(Error::unavailable)?.trim_end());
        }
        if let Some(name) = self.name {
            let Described { description, signature, example } =
                client.post(&["tools", "describe"], &json!({ "name": name })).await?;
            return print(format_args!("{description}\n\n{signature}\n\n{example}"));
        }
        let all: Vec<Listed> = client.post(&["tools", "search"], &json!({ "query": "", "limit": u32::MAX })).await?;
        let width = all.iter().map(|method| method.name.len()).max().unwrap_or(0);
        print(
            all.iter()
                .map(|Listed { name, summary }| format!("{name:width$}  {summary}"))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}
