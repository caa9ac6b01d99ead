//! Calls language models: our own message type, and each provider's wire format.
//!
//! A [`Request`] goes through `history`, which makes any conversation valid, and is encoded by a module of `wire`.
//! The [`Client`] makes each `attempt`, whose events that module decodes into a `draft` of the [`Reply`].

mod attempt;
mod client;
mod config;
mod draft;
mod error;
mod failure;
mod history;
mod known;
mod message;
mod provider;
mod request;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod wire;

pub use client::{Client, Patience, ReplyStream};
pub use config::{Effort, ModelConfig, Options, Settings};
pub use error::{Fault, ModelError};
pub use known::{ModelInfo, Prices};
pub use message::{Assistant, Content, Message, Part, Reasoning, ToolCall, ToolResult};
pub use provider::{Format, PROVIDERS, Provider};
pub use request::{Event, Finish, Reply, Request, ToolSpec, Usage};
