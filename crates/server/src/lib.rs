//! The edge: HTTP API, event streams, sign-in, app routing and the web page.
