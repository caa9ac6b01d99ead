//! The vault that holds secrets.
