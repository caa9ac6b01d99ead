//! What Wadi needs to know of `bun.lock`.

use std::{path::Path, sync::LazyLock};

use regex::bytes::Regex;
use serde_json::Value;

use crate::json;

pub(crate) const NAME: &str = "bun.lock";

/// Drops the address of each package that came from a registry, so that bun takes it from whichever is configured.
/// The hash beside it still says what it must be.
pub(crate) fn without_hosts(lock: &str) -> String {
    static ADDRESS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)(\[\s*"[^"]+@[0-9][^"]*",\s*)"https?://[^"]*""#).expect("a valid pattern"));
    String::from_utf8_lossy(&ADDRESS.replace_all(lock.as_bytes(), &br#"$1"""#[..])).into_owned()
}

/// Whether every package comes from the registry with a strong hash, so that the lock alone decides what is installed.
pub(crate) fn is_self_contained(lock: &str) -> bool {
    let Ok(lock) = json::parse::<Value>(lock, Path::new(NAME)) else { return false };
    let is_pinned =
        |package: &Value| package[1] == "" && package[3].as_str().is_some_and(|hash| hash.starts_with("sha512-"));
    lock["packages"].as_object().is_some_and(|packages| packages.values().all(is_pinned))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lock(package: &str) -> String {
        format!("{{\n  \"packages\": {{\n    \"a\": [{package}],\n  }},\n}}\n")
    }

    #[test]
    fn a_registrys_host_is_dropped() {
        let clean = without_hosts(&lock(r#""@s/a@1.0.0", "http://mirror.example/@s/a/-/a-1.0.0.tgz", {}, "sha512-x""#));
        assert_eq!(clean, lock(r#""@s/a@1.0.0", "", {}, "sha512-x""#));
        assert!(is_self_contained(&clean));
    }

    #[test]
    fn other_sources_are_kept_and_never_shared() {
        for package in [
            r#""a@https://example.com/a.tgz", {}, "sha512-x""#,
            r#""a@file:vendor/a", {}"#,
            r#""a@workspace:packages/a""#,
            r#""a@1.0.0", "", {}, "sha1-x""#,
            r#""a@1.0.0", "", {}, """#,
        ] {
            assert_eq!(without_hosts(&lock(package)), lock(package));
            assert!(!is_self_contained(&lock(package)), "{package}");
        }
    }
}
