//! The wire formats. Each has an `address`, an `encode` and a `Decoder`.

mod anthropic;
mod chat;
mod chat_calls;
mod gemini;
mod ollama;
mod responses;
mod salvage;

use bytes::Bytes;
use reqwest::{
    RequestBuilder,
    header::{CONTENT_TYPE, HeaderValue},
};
use secrecy::ExposeSecret;
use serde::{Serialize, Serializer};
use serde_json::{Value, value::RawValue};
use url::Url;

pub(crate) use self::salvage::salvage;
use crate::{
    Format, ModelConfig, ModelError, Request, ToolSpec,
    draft::Draft,
    history::{self, Image},
};

/// Reads a provider's events. They come as loose JSON because servers differ in what they omit or set to null.
pub(crate) trait Decoder: Send {
    fn decode(&mut self, event: Value, draft: &mut Draft) -> Result<(), ModelError>;

    /// Called once the reply is whole.
    fn end(&mut self, _draft: &mut Draft) {}
}

pub(crate) fn decoder(format: Format) -> Box<dyn Decoder> {
    match format {
        Format::Anthropic => Box::<anthropic::Events>::default(),
        Format::ChatCompletions => Box::<chat::Chunks>::default(),
        Format::Responses => Box::<responses::Events>::default(),
        Format::Gemini => Box::new(gemini::Chunks),
        Format::Ollama => Box::new(ollama::Lines),
    }
}

pub(crate) fn encode(config: &ModelConfig, request: &Request) -> Bytes {
    let turns = history::tidy(&request.messages, config);
    let encode = match config.provider.format {
        Format::Anthropic => anthropic::encode,
        Format::ChatCompletions => chat::encode,
        Format::Responses => responses::encode,
        Format::Gemini => gemini::encode,
        Format::Ollama => ollama::encode,
    };
    encode(config, request, &turns)
}

/// A request with its address and headers, and no body yet.
pub(crate) fn request(http: &reqwest::Client, config: &ModelConfig) -> RequestBuilder {
    let address = match config.provider.format {
        Format::Anthropic => anthropic::address,
        Format::ChatCompletions => chat::address,
        Format::Responses => responses::address,
        Format::Gemini => gemini::address,
        Format::Ollama => ollama::address,
    };
    address(http, config).header(CONTENT_TYPE, "application/json")
}

fn to_body(body: &impl Serialize) -> Bytes {
    serde_json::to_vec(body).expect("a request serializes").into()
}

/// `path` under the base URL. People paste a base with or without the start of the path, so an overlap counts once.
fn endpoint(config: &ModelConfig, path: &[&str]) -> Url {
    let mut url = config.base_url.clone();
    let base: Vec<_> = config.base_url.path().split('/').filter(|segment| !segment.is_empty()).collect();
    let overlap = (0..=path.len()).rfind(|&length| base.ends_with(&path[..length])).unwrap_or(0);
    url.path_segments_mut().expect("an HTTP address has a path").pop_if_empty().extend(&path[overlap..]);
    url
}

fn with_key(request: RequestBuilder, config: &ModelConfig, header: &'static str, prefix: &str) -> RequestBuilder {
    let value = config.api_key.as_ref().map(|key| HeaderValue::try_from([prefix, key.expose_secret()].concat()));
    let Some(Ok(mut value)) = value else { return request };
    value.set_sensitive(true);
    request.header(header, value)
}

fn with_bearer(request: RequestBuilder, config: &ModelConfig) -> RequestBuilder {
    with_key(request, config, "authorization", "Bearer ")
}

/// The cap on output that someone asked for, if anyone did.
fn output_cap(config: &ModelConfig, request: &Request) -> Option<u64> {
    let asked = request.max_output_tokens.or(config.options.max_output_tokens)?;
    Some(asked.clamp(1, config.info.max_output_tokens))
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Serializes as a `data:` URL.
struct DataUrl<'a>(Image<'a>);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.data))
    }
}

/// Serializes as `{"type": "ephemeral"}`: the prompt up to here may be cached.
#[derive(Clone, Copy, Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct CacheMark {}

/// A tool, as Chat Completions and Ollama describe it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct FunctionTool<'a> {
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

fn function_tools(tools: &[ToolSpec]) -> Vec<FunctionTool<'_>> {
    let functions = tools.iter().map(|tool| Function {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema,
    });
    functions.map(|function| FunctionTool { function }).collect()
}
