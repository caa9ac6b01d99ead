//! What an actor is.

use std::collections::HashMap;

use bytes::Bytes;
use futures::future::BoxFuture;
use serde::{Serialize, de::DeserializeOwned};
use wadi_error::Result;

use crate::{Context, wire};

pub trait Actor: Send + Sync + Sized + 'static {
    /// Part of the actor's stored address, so it never changes.
    const KIND: &'static str;

    /// Each migration is a list of single statements, applied atomically and once. Only ever append.
    const MIGRATIONS: &'static [&'static [&'static str]];

    /// A bare actor's database holds nothing of ours, so that it can be handed to a user's SQL.
    /// It has no migrations, timers, events or outbox, and doesn't recognize repeated requests.
    const BARE: bool = false;

    /// The services that the actor uses.
    type Env: Clone + Send + Sync + 'static;

    /// Lists the messages that the actor takes.
    fn routes(routes: &mut Routes<Self>);

    /// Rebuilds the actor from its database, and restarts unfinished work. Messages wait until this returns.
    fn wake(cx: &Context, env: Self::Env) -> impl Future<Output = Result<Self>> + Send;

    /// Runs when a timer is due. After an error or a crash it runs again.
    fn alarm(&mut self, _cx: &Context, _timer: &str) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }
}

/// A message or a reply. It is encoded as MessagePack, so binary data should be `Bytes`, not `Vec<u8>`,
/// and raw JSON a `String`.
pub trait Payload: Serialize + DeserializeOwned + Send + 'static {}

impl<T: Serialize + DeserializeOwned + Send + 'static> Payload for T {}

/// A message that may change the actor. Such messages run one at a time, in order, and must not call this actor.
pub trait Handle<M: Payload>: Actor {
    type Reply: Payload;

    fn handle(&mut self, cx: &Context, message: M) -> impl Future<Output = Result<Self::Reply>> + Send;
}

/// A message that only reads. Such messages run beside each other, but never beside a [`Handle`].
pub trait Answer<M: Payload>: Actor {
    type Reply: Payload;

    fn answer(&self, cx: &Context, message: M) -> impl Future<Output = Result<Self::Reply>> + Send;
}

type Replying<'a> = BoxFuture<'a, Result<Bytes>>;

pub(crate) enum Route<A> {
    Handle(for<'a> fn(&'a mut A, &'a Context, &'a [u8]) -> Replying<'a>),
    Answer(for<'a> fn(&'a A, &'a Context, &'a [u8]) -> Replying<'a>),
}

/// An actor's messages, by the name of their type. An outbox stores that name, so keep it for posted messages.
pub struct Routes<A>(pub(crate) HashMap<&'static str, Route<A>>);

impl<A: Actor> Routes<A> {
    pub fn handle<M: Payload>(&mut self) -> &mut Self
    where
        A: Handle<M>,
    {
        self.add::<M>(Route::Handle(|actor, cx, body| {
            Box::pin(async move { wire::encode(&actor.handle(cx, wire::decode::<M>(body)?).await?) })
        }))
    }

    pub fn answer<M: Payload>(&mut self) -> &mut Self
    where
        A: Answer<M>,
    {
        self.add::<M>(Route::Answer(|actor, cx, body| {
            Box::pin(async move { wire::encode(&actor.answer(cx, wire::decode::<M>(body)?).await?) })
        }))
    }

    fn add<M>(&mut self, route: Route<A>) -> &mut Self {
        let name = wire::name_of::<M>();
        assert!(self.0.insert(name, route).is_none(), "the {} actor has two messages named {name}", A::KIND);
        self
    }
}
