//! Builds, deploys and serves apps.
