//! Calls language models: our own message type, and each provider's wire format.

mod config;
mod error;
mod known;
mod message;
mod provider;
mod request;

pub use config::{Effort, ModelConfig, Options, Settings};
pub use error::{Fault, ModelError};
pub use known::{ModelInfo, Prices};
pub use message::{Assistant, Content, Message, Part, Reasoning, ToolCall, ToolResult};
pub use provider::{Format, PROVIDERS, Provider};
pub use request::{Event, Finish, Reply, Request, ToolSpec, Usage};
