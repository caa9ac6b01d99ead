//! Packs, the form in which objects travel. The server and the client share all of this.

mod check;
mod scan;
mod select;
mod unpack;
mod write;

pub use select::{Selection, Wish, select};
pub use unpack::unpack;
pub use write::write;
