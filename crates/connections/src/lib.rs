//! The vault that holds secrets.

mod key;
mod vault;

pub use vault::Vault;
