//! The methods that find and explain other methods.

mod describe;
mod search;

pub(crate) use self::{describe::Describe, search::Search};
