//! A project's tree, search and history.
