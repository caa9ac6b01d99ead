//! The server's side of a script.

mod pool;
mod process;
mod run;
mod zygote;

pub use pool::Pool;
pub use run::run;
