//! Real jobs under the machine's bubblewrap. Every runaway here ends by itself, in case its limit fails.

mod confinement;
mod folder;
mod lifetime;
mod limits;
mod proxy;

use tokio_util::sync::CancellationToken;
use wadi_error::Result;
use wadi_sandbox::{Exit, Sandbox};

fn shell(script: &str) -> Sandbox {
    Sandbox::new("bash").args(["-c", script])
}

async fn run(job: Sandbox) -> Result<Exit> {
    job.run(&CancellationToken::new()).await
}

/// What a job prints. It must succeed.
async fn output(job: Sandbox) -> String {
    let exit = run(job).await.unwrap();
    assert!(exit.success(), "{exit:?}");
    exit.output
}
