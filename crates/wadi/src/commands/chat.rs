//! `wadi chat`.

use std::process::ExitCode;

use clap::Args;
use wadi_error::{Error, Result};

#[derive(Args)]
pub struct Chat {}

impl Chat {
    pub async fn run(self) -> Result<ExitCode> {
        Err(Error::unavailable("this build has no agent"))
    }
}
