//! The task suite.
