//! Git's smart HTTP protocol, as server and client.
