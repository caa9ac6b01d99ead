//! Runs each script in a fresh, confined JavaScript process.
