//! The one source of randomness. Forks share the engine's own generator, so that one is never used.

use std::cell::RefCell;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rquickjs::TypedArray;

use super::{Ctx, JsResult, Object, define};
use crate::protocol::Seed;

thread_local! {
    static GENERATOR: RefCell<StdRng> = RefCell::new(StdRng::from_seed(Seed::default()));
}

pub fn seed(seed: &Seed) {
    GENERATOR.set(StdRng::from_seed(*seed));
}

pub fn install(host: &Object) -> JsResult<()> {
    define(host, "random", || GENERATOR.with_borrow_mut(|generator| generator.random::<f64>()))?;
    define(host, "randomBytes", |ctx: Ctx, length: u32| {
        let mut bytes = vec![0u8; length as usize];
        GENERATOR.with_borrow_mut(|generator| generator.fill(&mut bytes[..]));
        TypedArray::<u8>::new_copy(ctx, bytes)
    })
}
