//! Starts one workerd in the sandbox.

use std::{fs::Permissions, os::unix::fs::PermissionsExt, path::Path, sync::Arc};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use tempfile::TempDir;
use tokio::net::UnixListener;
use wadi_error::{Error, Result};
use wadi_sandbox::{Exit, Process, Sandbox, Stream};
use wadi_toolchain::Tool;

use super::{config, logs::LogBuffer, socket::Socket};
use crate::{actor::Level, blobs::Blobs, limits::Limits, manifest::Program};

const NO_HANDLER: &str = "the file that `main` names in wrangler.jsonc has no default export. A Worker doesn't listen \
    on a port; it needs `export default { async fetch(request, env) { return new Response(\"Hello\"); } }`";

/// What a process may use on top of its Worker's limit: the runtime, compiled code and garbage.
const RUNTIME_MEMORY_MIB: u64 = 256;

/// A process whose Worker has loaded. Dropping it kills the process.
pub struct Workerd {
    pub process: Process,
    pub socket: Socket,
    /// Where the Worker's bindings connect.
    pub bindings: UnixListener,
    pub logs: Arc<LogBuffer>,
    _folder: TempDir,
}

impl Workerd {
    /// A Worker that fails to load gives an error of kind `invalid`, with what it said.
    pub async fn start(scratch: &Path, blobs: &Blobs, program: &Program, limits: Limits) -> Result<Self> {
        let workerd = Tool::Workerd.ensure().await?;
        let reads: Vec<_> = program.modules.iter().map(|module| blobs.read(&module.hash)).collect();
        let modules: Vec<Bytes> = stream::iter(reads).buffered(16).try_collect().await?;
        let (scratch, config) = (scratch.to_owned(), config::render(program, limits.memory_mib));
        let lay_out = move || -> Result<_> {
            let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in(scratch)?;
            let shown = wadi_sandbox::Folder::open(folder.path().join("app"))?;
            shown.write("config.capnp", config.as_bytes())?;
            for (position, module) in modules.iter().enumerate() {
                shown.write(config::module_file(position), module)?;
            }
            let (_, bindings) = Socket::listen(shown.path(), config::BINDINGS_SOCKET)?;
            Ok((Socket::listen(folder.path(), "http.sock")?, bindings, folder))
        };
        let ((socket, listener), bindings, folder) =
            tokio::task::spawn_blocking(lay_out).await.map_err(Error::internal)??;

        let logs = Arc::new(LogBuffer::default());
        let printed = logs.clone();
        let mut sandbox = Sandbox::new("/workerd")
            .shared(workerd, "/workerd")
            .read_only(folder.path().join("app"), "/app")
            .current_dir("/app")
            // Unless this is set, workerd sets it and executes itself again, which is a fifth of its start.
            .env("GLIBC_TUNABLES", "glibc.pthread.rseq=0")
            .on_line(move |stream, line| printed.add_printed(line, matches!(stream, Stream::Stderr)))
            .limits(wadi_sandbox::Limits {
                time: None,
                output: None,
                memory: (u64::from(limits.memory_mib) + RUNTIME_MEMORY_MIB) << 20,
                ..Default::default()
            });
        let http = format!("http={}", sandbox.pass_fd(listener));
        // Without --verbose, exceptions are logged with no stack, and those in background work not at all.
        let process = sandbox.args(["serve", "config.capnp", "--verbose", "--socket-fd", &http]).spawn().await?;

        let workerd = Self { process, socket, bindings: UnixListener::from_std(bindings)?, logs, _folder: folder };
        workerd.loaded(limits).await?;
        Ok(workerd)
    }

    async fn loaded(&self, limits: Limits) -> Result<()> {
        let end = tokio::select! {
            Ok(()) = self.socket.ping() => return Ok(()),
            exit = self.process.wait() => exit,
            () = tokio::time::sleep(limits.busy) => {
                Err(Error::limit(format!("its top-level code ran for more than {} s", limits.busy.as_secs())))
            }
        };
        let errors = self.logs.take().into_iter().filter(|line| line.level == Level::Error);
        let mut reasons: Vec<String> = errors.map(|line| line.message).collect();
        if reasons.is_empty() || end.is_err() {
            reasons.push(describe(end));
        }
        let last = reasons[reasons.len().saturating_sub(5)..].join("\n");
        // workerd's message names only generated files, which the author has never seen.
        let lacks_handler =
            last.contains("does not provide an export named 'default'") && last.contains("wadi-entry.js");
        let reason = if lacks_handler { NO_HANDLER } else { &last };
        Err(Error::invalid(format!("the Worker failed to start: {reason}")))
    }
}

pub fn describe(end: Result<Exit>) -> String {
    end.map_or_else(|error| error.message, |exit| format!("workerd exited with status {}", exit.code))
}
