//! Getting the model's next reply, and storing it.

use futures::StreamExt;
use wadi_error::Error;
use wadi_model::{Assistant, Event, Fault, Finish, ModelConfig, ModelError, Part, Reply, ReplyStream, Request};

use super::{Flow, Halt, Turn};
use crate::{entry::Entry, event::Update, replay, spending::Charge};

const MAX_OVERFLOWS: u32 = 3;

impl Turn {
    pub(super) async fn next_reply(&mut self) -> Flow<Reply> {
        let (is_replay, steps) = {
            let state = self.session.state().await;
            (state.replay, state.turn.as_ref().map_or(0, |turn| turn.steps))
        };
        if is_replay {
            let reply = replay::reply(&self.session, steps, self.context.messages().rev().collect()).await?;
            return Ok(self.follow(reply).await?.map_err(Error::from)?);
        }
        self.session.running.lock().caps.check_steps(steps)?;

        let mut overflows = 0;
        loop {
            let config = self.model().await?;
            let error = match self.attempt(&config, overflows > 0).await? {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            if error.fault == Fault::ContextOverflow && overflows < MAX_OVERFLOWS && self.can_shrink() {
                overflows += 1;
            } else {
                self.fall_back(&config, error).await?;
                overflows = 0;
            }
        }
    }

    /// Read for each step, so that a change takes effect in mid-turn.
    pub(super) async fn model(&self) -> Result<ModelConfig, Error> {
        let chosen =
            if self.fell_back { self.models.fallback.clone() } else { self.session.state().await.model.clone() };
        self.models.config(chosen.as_deref())
    }

    async fn attempt(&mut self, config: &ModelConfig, overflowed: bool) -> Flow<Result<Reply, ModelError>> {
        if let Err(error) = self.make_room(config, overflowed).await? {
            return Ok(Err(error));
        }
        self.session.check_caps().await?;
        let mut request = Request::new(&self.prompt.system, self.context.messages(), &self.prompt.tools);
        request.cache_key = Some(self.session.id());
        let stream = self.session.services.models.client.stream(config, &request);
        self.follow(stream).await
    }

    async fn follow(&mut self, mut stream: ReplyStream) -> Flow<Result<Reply, ModelError>> {
        let mut said = String::new();
        let reading = async {
            while let Some(event) = stream.next().await {
                self.live.push(match event? {
                    Event::Done(reply) => return Ok(reply),
                    Event::Reasoning(text) => Update::ReasoningDelta { text },
                    Event::Text(text) => {
                        said.push_str(&text);
                        Update::TextDelta { text }
                    }
                    Event::Retry { delay, error, .. } => {
                        said.clear();
                        Update::Retry { text: format!("Trying again in {:.0} s: {error}", delay.as_secs_f32().ceil()) }
                    }
                });
            }
            Err(ModelError::new(Fault::Transient, "the model's reply ended early"))
        };
        let outcome = self.interruptible(reading).await;
        drop(stream);
        if matches!(outcome, Err(Halt::Stopped)) && !said.trim().is_empty() {
            // The person has read this much, and may refer to it.
            let message = Assistant { origin: String::new(), parts: vec![Part::Text { text: said }] };
            self.session.note(Entry::Assistant { message, tokens: 0 }).await?;
        }
        outcome
    }

    async fn fall_back(&mut self, failed: &ModelConfig, error: ModelError) -> Flow {
        let fallback = self.models.fallback.as_ref().filter(|name| !self.fell_back && **name != failed.name());
        let Some(fallback) = fallback else { return Err(self.models.explain(failed, error).into()) };
        let session = self.session.clone();
        let mut edit = session.edit().await;
        edit.emit(Update::Retry { text: error.to_string() })?;
        let notice = Entry::Notice(format!("The turn goes on with {fallback}, because {error}"));
        self.fell_back = true;
        self.store(edit, [notice]).await
    }

    pub(super) async fn record(&mut self, reply: Reply) -> Flow {
        let (session, charge) = (self.session.clone(), Charge::of(&reply));
        let Reply { mut message, finish, usage, .. } = reply;
        if finish == Finish::Refused {
            message.parts.retain(|part| !matches!(part, Part::ToolCall(_)));
        }
        let has_calls = message.tool_calls().next().is_some();
        let notice = match finish {
            _ if has_calls => None,
            Finish::Refused => Some("The model, or its provider's filter, refused to go on."),
            Finish::Length => Some("The reply reached the model's limit on output. Ask it to go on."),
            Finish::Complete => message.text().trim().is_empty().then_some("The model ended its turn without a word."),
        };
        let mut edit = session.edit().await;
        edit.turn()?.steps += 1;
        if !edit.state.replay {
            edit.charge(charge.clone())?;
        }
        let reply = Entry::Assistant { message, tokens: usage.total() };
        self.store(edit, [reply].into_iter().chain(notice.map(|text| Entry::Notice(text.into())))).await?;
        Ok(session.charge_parent(charge).await?)
    }
}
