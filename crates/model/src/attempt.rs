//! Reads one HTTP response as a reply.

use std::{io, time::Duration};

use bytes::Bytes;
use futures::{FutureExt, StreamExt, TryStreamExt, future::ready, stream::BoxStream};
use reqwest::{RequestBuilder, Response, header::LOCATION};
use sse_stream::SseByteStream;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::{
    codec::{FramedRead, LinesCodec},
    io::StreamReader,
};
use wadi_error::with_causes;

use crate::{
    Event, Fault, Format, ModelConfig, ModelError,
    draft::Draft,
    failure,
    wire::{self, Decoder},
};

const MAX_REPLY_BYTES: usize = 8 << 20;
const MAX_STREAM_BYTES: usize = 256 << 20;
const MAX_ERROR_BYTES: usize = 64 << 10;
/// How long to wait for what should follow at once: the usage after a whole reply, or the end of a body.
const LINGER: Duration = Duration::from_secs(2);
const KEEP_ALIVE_STALLS: u32 = 3;

/// The JSON text of each event.
type Frames = BoxStream<'static, Result<String, ModelError>>;

pub(crate) struct Attempt {
    frames: Frames,
    decoder: Box<dyn Decoder>,
    draft: Draft,
    stall: Duration,
    deadline: Instant,
}

impl Attempt {
    pub async fn start(request: RequestBuilder, config: &ModelConfig, stall: Duration) -> Result<Self, ModelError> {
        let mut response = request.send().await.map_err(|error| {
            let origin = config.base_url.origin().ascii_serialization();
            transient(format!("no answer from {origin}: {}", cause(error)))
        })?;
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        let format = config.provider.format;
        let first = response.chunk().await.map_err(|error| transient(cause(error)))?.unwrap_or_default();
        let opening = first.trim_ascii_start().first();
        if opening == Some(&b'<') || (opening == Some(&b'{') && format != Format::Ollama) {
            return Err(not_a_stream(&read_text(first.into(), response).await));
        }
        Ok(Self {
            frames: frames(first, response, format),
            decoder: wire::decoder(format),
            draft: Draft::default(),
            stall,
            deadline: Instant::now() + stall * KEEP_ALIVE_STALLS,
        })
    }

    /// `None` once the reply is whole.
    pub async fn next_delta(&mut self) -> Result<Option<Event>, ModelError> {
        loop {
            if let Some(delta) = self.draft.deltas.pop_front() {
                return Ok(Some(delta));
            }
            if self.draft.closed {
                return Ok(None);
            }
            let (size, finish) = (self.draft.size, self.draft.finish);
            let frame = timeout_at(self.deadline, self.frames.next()).await;
            self.take(frame.unwrap_or_else(|_| Some(Err(transient("the stream stalled")))))?;
            // Taking all that has arrived merges its deltas.
            while !self.draft.closed
                && let Some(frame) = self.frames.next().now_or_never()
            {
                self.take(frame)?;
            }
            if self.draft.size > size || self.draft.finish != finish {
                let wait = if self.draft.finish.is_some() { LINGER } else { self.stall * KEEP_ALIVE_STALLS };
                self.deadline = Instant::now() + wait;
            }
        }
    }

    /// A connection is reused only if its body was read to the end, which the caller needn't wait for.
    pub fn end(mut self) -> Draft {
        if !matches!(self.frames.next().now_or_never(), Some(None)) {
            tokio::spawn(timeout(LINGER, self.frames.count()));
        }
        self.decoder.end(&mut self.draft);
        self.draft
    }

    fn take(&mut self, frame: Option<Result<String, ModelError>>) -> Result<(), ModelError> {
        match frame {
            Some(Ok(frame)) => self.decode(frame.trim())?,
            _ if self.draft.finish.is_some() => self.draft.closed = true,
            Some(Err(error)) => return Err(error),
            None => return Err(transient("the stream ended before the reply did")),
        }
        if self.draft.size > MAX_REPLY_BYTES {
            return Err(ModelError::new(Fault::Rejected, "its reply passed the limit of 8 MiB"));
        }
        Ok(())
    }

    fn decode(&mut self, frame: &str) -> Result<(), ModelError> {
        match frame {
            "" => Ok(()),
            "[DONE]" => {
                self.draft.closed = true;
                Ok(())
            }
            _ => {
                let event: serde_json::Value = serde_json::from_str(frame)
                    .map_err(|error| transient(format!("an event in the stream is not JSON: {error}")))?;
                if !event["error"].is_null() || event["type"] == "error" || event["object"] == "error" {
                    return Err(failure::from_event(&event));
                }
                self.decoder.decode(event, &mut self.draft)
            }
        }
    }
}

fn frames(first: Bytes, response: Response, format: Format) -> Frames {
    let mut total = 0;
    let rest = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(cause(error)))?;
        total += chunk.len();
        if total > MAX_STREAM_BYTES { Err(io::Error::other("it passed the limit of 256 MiB")) } else { Ok(chunk) }
    });
    let bytes = futures::stream::once(ready(Ok(first))).chain(rest);
    if format == Format::Ollama {
        return FramedRead::new(StreamReader::new(bytes), LinesCodec::new()).map_err(broken).fuse().boxed();
    }
    SseByteStream::new(bytes).map_ok(|event| event.data.unwrap_or_default()).map_err(broken).boxed()
}

async fn refusal(response: Response) -> ModelError {
    let (status, headers) = (response.status(), response.headers().clone());
    if status.is_redirection() {
        let target = headers.get(LOCATION).and_then(|value| value.to_str().ok()).unwrap_or("another address");
        let message = format!("it redirects to {target}, and redirects aren't followed; correct the base URL");
        return ModelError::new(Fault::Rejected, message);
    }
    let mut error = failure::from_response(status.as_u16(), &headers, &read_text(Vec::new(), response).await);
    if status == 404 {
        error.message += "; check the model's name and the base URL";
    }
    error
}

fn not_a_stream(body: &str) -> ModelError {
    match serde_json::from_str::<serde_json::Value>(body) {
        Ok(json) if !json["error"].is_null() => failure::from_event(&json),
        _ => ModelError::new(Fault::Rejected, "its answer is not an event stream; check the base URL"),
    }
}

async fn read_text(mut body: Vec<u8>, mut response: Response) -> String {
    while body.len() < MAX_ERROR_BYTES
        && let Ok(Ok(Some(chunk))) = timeout(LINGER, response.chunk()).await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

fn cause(error: reqwest::Error) -> String {
    if error.is_timeout() && !error.is_connect() {
        return "the stream stalled".to_owned();
    }
    with_causes(&error.without_url())
}

fn broken(error: impl std::error::Error) -> ModelError {
    transient(format!("the stream broke: {error}"))
}

fn transient(message: impl std::fmt::Display) -> ModelError {
    ModelError::new(Fault::Transient, message)
}
