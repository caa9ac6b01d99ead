//! The actor traits and the embedded SQLite host.
