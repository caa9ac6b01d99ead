//! What an operator can configure.

use std::{env, time::Duration};

use object_store::aws::AmazonS3Builder;
use wadi_error::{Error, Result};

#[derive(Clone)]
pub struct Settings {
    /// Where large blobs go, if not to the data directory.
    pub s3: Option<S3>,
    /// The most bytes that one project may store, history included.
    pub quota: u64,
    /// How long a blob must have been unreferenced before it is deleted.
    pub grace: Duration,
}

#[derive(Clone)]
pub struct S3 {
    /// `s3://BUCKET` or `s3://BUCKET/PREFIX`.
    pub url: String,
    /// The endpoint, region and credentials.
    pub client: AmazonS3Builder,
}

impl Default for Settings {
    fn default() -> Self {
        Self { s3: None, quota: 10_000_000_000, grace: Duration::from_secs(15 * 60) }
    }
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        let s3 = variable("WADI_S3_URL").map(|url| S3 { url, client: AmazonS3Builder::from_env() });
        let mut settings = Self { s3, ..Self::default() };
        if let Some(text) = variable("WADI_PROJECT_QUOTA_MB") {
            let wrong = |_| Error::invalid(format!("WADI_PROJECT_QUOTA_MB is {text:?}, not a number of megabytes"));
            settings.quota = text.parse::<u64>().map_err(wrong)?.saturating_mul(1_000_000);
        }
        Ok(settings)
    }
}
