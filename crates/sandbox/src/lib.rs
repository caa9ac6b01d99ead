//! Runs Linux jobs under bubblewrap.
