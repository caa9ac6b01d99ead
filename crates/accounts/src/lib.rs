//! Users, workspaces, tokens and sign-in.
