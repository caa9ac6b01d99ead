//! Deployed apps.
