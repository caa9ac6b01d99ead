//! Following a chat's events, across dropped connections and restarts of the server.

use std::time::{Duration, Instant};

use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use reqwest::{Method, Response};
use serde_json::Value;
use sse_stream::{Sse, SseStream};
use wadi_error::{Error, Kind, Result};

use crate::client::Client;

const PATIENCE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_millis(250);
/// The server sends a comment every 15 s, but comments don't reach us. Connecting again loses nothing.
const SILENCE: Duration = Duration::from_secs(60);

pub struct Events<'a>(BoxStream<'a, Result<(u64, Value)>>);

struct Follower<'a> {
    client: &'a Client,
    chat: String,
    after: u64,
    stream: BoxStream<'static, Sse>,
}

impl<'a> Events<'a> {
    pub async fn follow(client: &'a Client, chat: &str, after: u64) -> Result<Self> {
        let stream = parsed(connect(client, chat, after).await?);
        let follower = Follower { client, chat: chat.into(), after, stream };
        Ok(Self(stream::unfold(follower, async |mut follower| Some((follower.next().await, follower))).boxed()))
    }

    /// Safe to drop before it is ready.
    pub async fn next(&mut self) -> Result<(u64, Value)> {
        self.0.next().await.unwrap_or_else(|| Err(Error::internal("the events ended")))
    }
}

impl Follower<'_> {
    async fn next(&mut self) -> Result<(u64, Value)> {
        loop {
            match tokio::time::timeout(SILENCE, self.stream.next()).await {
                Ok(Some(Sse { id: Some(id), data: Some(data), .. })) => {
                    self.after = id.parse().map_err(Error::internal)?;
                    return Ok((self.after, serde_json::from_str(&data).map_err(Error::internal)?));
                }
                Ok(Some(_)) => {}
                Ok(None) | Err(_) => self.reconnect().await?,
            }
        }
    }

    async fn reconnect(&mut self) -> Result<()> {
        let lost = Instant::now();
        loop {
            tokio::time::sleep(RETRY).await;
            match connect(self.client, &self.chat, self.after).await {
                Err(error) if error.kind == Kind::Unavailable && lost.elapsed() < PATIENCE => {}
                response => return response.map(|response| self.stream = parsed(response)),
            }
        }
    }
}

async fn connect(client: &Client, chat: &str, after: u64) -> Result<Response> {
    client.send(client.request(Method::GET, &["chats", chat, "events"]).query(&[("after", after)])).await
}

/// Ends at the first error.
fn parsed(response: Response) -> BoxStream<'static, Sse> {
    SseStream::from_bytes_stream(response.bytes_stream()).scan((), |(), sse| std::future::ready(sse.ok())).boxed()
}
