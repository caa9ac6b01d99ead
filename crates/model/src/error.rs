//! Why a request to a model failed.

use std::{fmt, time::Duration};

use wadi_error::{Error, Kind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    KeyRejected,
    /// The account has no credit or quota left, so waiting won't help.
    OutOfCredit,
    RateLimited,
    /// The conversation doesn't fit the window. Only this calls for compaction.
    ContextOverflow,
    /// The provider or the network failed, or the stream stalled or broke.
    Transient,
    /// The provider refused the request, and would again: an unknown model, for one.
    Rejected,
}

/// Its message is written for a person, and never holds the key.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelError {
    pub fault: Fault,
    pub message: String,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
}

impl ModelError {
    pub fn new(fault: Fault, message: impl fmt::Display) -> Self {
        Self { fault, message: message.to_string(), retry_after: None }
    }

    pub fn is_retryable(&self) -> bool {
        matches!(self.fault, Fault::RateLimited | Fault::Transient)
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ModelError {}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        let kind = match error.fault {
            // Not `Unauthenticated`: that would tell Wadi's own client to sign in again.
            Fault::KeyRejected => Kind::Denied,
            Fault::OutOfCredit | Fault::RateLimited | Fault::ContextOverflow => Kind::Limit,
            Fault::Transient => Kind::Unavailable,
            Fault::Rejected => Kind::Invalid,
        };
        Self { kind, message: error.message }
    }
}
