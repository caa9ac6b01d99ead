//! Windows, abilities and prices of models.

use serde::{Deserialize, Serialize};

use crate::Usage;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    /// The input price if absent, as is `cache_write`.
    pub cache_read: Option<f64>,
    pub cache_write: Option<f64>,
}

impl Prices {
    pub fn cost(&self, usage: &Usage) -> f64 {
        let millionths = usage.input as f64 * self.input
            + usage.output as f64 * self.output
            + usage.cache_read as f64 * self.cache_read.unwrap_or(self.input)
            + usage.cache_write as f64 * self.cache_write.unwrap_or(self.input);
        millionths / 1e6
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelInfo {
    /// Tokens of input and output together.
    pub context_window: u64,
    pub max_output_tokens: u64,
    pub images: bool,
    pub prices: Option<Prices>,
}

impl ModelInfo {
    pub(crate) const UNKNOWN: Self =
        Self { context_window: 128_000, max_output_tokens: 16_000, images: true, prices: None };
}
