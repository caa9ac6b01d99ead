//! The crate as its callers see it: through methods and the project handle.

mod tools;
