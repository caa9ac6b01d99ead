//! `wadi link`.

use std::process::ExitCode;

use serde::Deserialize;
use serde_json::json;
use wadi_error::Result;

use crate::client::Client;

#[derive(Deserialize)]
struct Link {
    url: String,
}

pub async fn run() -> Result<ExitCode> {
    let link: Link = Client::find()?.post(&["session", "links"], &json!({})).await?;
    super::print(link.url)
}
