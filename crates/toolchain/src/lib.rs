//! Fetches pinned programs by hash, and makes the HTTP client.
