//! The providers that Wadi speaks to.

use serde::Serialize;
use wadi_error::{Error, Result};

/// Serializes as the web page's model form needs it.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Provider {
    pub id: &'static str,
    pub label: &'static str,
    /// Empty where there is no sensible one.
    pub default_model: &'static str,
    pub needs_key: bool,
    pub needs_base_url: bool,
    pub default_base_url: Option<&'static str>,
    #[serde(skip)]
    pub key_variable: &'static str,
    #[serde(skip)]
    pub base_url_variable: &'static str,
    #[serde(skip)]
    pub format: Format,
}

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Anthropic,
    ChatCompletions,
    Responses,
    Gemini,
    Ollama,
}

pub static PROVIDERS: &[Provider] = &[
    Provider {
        id: "anthropic",
        label: "Anthropic",
        default_model: "claude-sonnet-4-6",
        needs_key: true,
        needs_base_url: false,
        default_base_url: Some("https://api.anthropic.com"),
        key_variable: "ANTHROPIC_API_KEY",
        base_url_variable: "ANTHROPIC_BASE_URL",
        format: Format::Anthropic,
    },
    Provider {
        id: "openai-compatible",
        label: "OpenAI-compatible server",
        default_model: "",
        needs_key: false,
        needs_base_url: true,
        default_base_url: None,
        key_variable: "OPENAI_API_KEY",
        base_url_variable: "OPENAI_BASE_URL",
        format: Format::ChatCompletions,
    },
];

impl Provider {
    pub fn named(id: &str) -> Result<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.id == id).ok_or_else(|| {
            let ids: Vec<_> = PROVIDERS.iter().map(|provider| provider.id).collect();
            Error::invalid(format!("there is no model provider {id:?}; the providers are {}", ids.join(", ")))
        })
    }
}
