//! The chat actor: loop and transcript.
