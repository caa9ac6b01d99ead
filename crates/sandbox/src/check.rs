//! Finds out whether this machine can run sandboxes, and says how to fix one that can't.

use std::fs;

use tokio_util::sync::CancellationToken;
use wadi_error::{Error, Result};
use wadi_toolchain::{Registry, cache_dir};

use crate::{RegistryProxy, Sandbox, bwrap, user::job_user};

/// Runs a real job. Gives bubblewrap's name and version, or an error that says what to change.
pub async fn check() -> Result<String> {
    let proxy = RegistryProxy::new(Registry::npm()?, cache_dir().join("archives"));
    let job = Sandbox::new("/bin/sh").args(["-c", ":"]).registry(&proxy);
    let exit = job.shared("/bin/sh", "/check").run(&CancellationToken::new()).await?;
    if !exit.success() {
        return Err(Error::unavailable(format!("the sandbox can't run /bin/sh: {}", exit.output.trim())));
    }
    let version = tokio::process::Command::new(bwrap::program()?).arg("--version").output().await?;
    Ok(String::from_utf8_lossy(&version.stdout).trim().to_owned())
}

/// What to do about a sandbox that failed to start with this message.
pub(crate) fn advice(cause: &str) -> &'static str {
    let setting = |name: &str| fs::read_to_string(format!("/proc/sys/{name}")).ok()?.trim().parse::<u64>().ok();
    advice_for(cause, job_user().is_some(), setting)
}

fn advice_for(cause: &str, as_root: bool, setting: impl Fn(&str) -> Option<u64>) -> &'static str {
    if cause.contains("not installed") {
        "Install the package bubblewrap, for example with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`."
    } else if cause.contains("Unknown option") {
        "Install bubblewrap 0.8 or later."
    } else if cause.contains("not implemented") {
        "Wadi needs Linux 5.14 or later."
    } else if setting("user/max_user_namespaces") == Some(0) {
        "Allow user namespaces with `sudo sysctl user.max_user_namespaces=15000`."
    } else if setting("kernel/unprivileged_userns_clone") == Some(0) {
        "Allow user namespaces with `sudo sysctl kernel.unprivileged_userns_clone=1`."
    } else if setting("kernel/apparmor_restrict_unprivileged_userns") == Some(1) {
        "AppArmor restricts user namespaces here. Allow them for bubblewrap with `echo 'abi <abi/4.0>, profile bwrap \
         /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r \
         /etc/apparmor.d/bwrap`."
    } else if as_root && (cause.starts_with("Permission denied") || cause.starts_with("No such file")) {
        "As root, Wadi runs bubblewrap as another user. Install it where every user can run it, such as /usr/bin."
    } else if as_root && !cause.starts_with("bwrap:") {
        "As root, Wadi needs CAP_SYS_ADMIN to run jobs as another user. Run it as a plain user instead."
    } else {
        "Sandboxes need user namespaces. In Docker, pass `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`."
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_advice_fits_the_cause() {
        let refused = "bwrap: setting up uid map: Permission denied";
        let only = |key: &'static str, value| move |name: &str| name.ends_with(key).then_some(value);
        assert!(advice_for(refused, false, only("restrict_unprivileged_userns", 1)).contains("apparmor_parser"));
        assert!(advice_for(refused, false, only("max_user_namespaces", 0)).contains("max_user_namespaces"));
        assert!(advice_for(refused, true, |_| None).contains("Docker"));
        assert!(advice_for("Operation not permitted", true, |_| None).contains("plain user"));
        assert!(advice_for("bwrap: Unknown option --size", false, |_| None).contains("0.8"));
    }
}
