//! What a method is, and the one path that every call takes.
