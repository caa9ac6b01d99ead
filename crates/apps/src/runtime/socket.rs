//! The Unix sockets between the server and one workerd.

use std::{
    fs::File,
    io,
    os::{fd::AsRawFd, unix::net::UnixListener},
    path::{Path, PathBuf},
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures::future::BoxFuture;
use hyper_util::{client::legacy::connect, rt::TokioIo};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::UnixStream,
};

/// A socket's address. It goes through an open folder, since a path to a socket may not pass 107 bytes.
#[derive(Clone)]
pub struct Socket {
    folder: Arc<File>,
    name: &'static str,
}

impl Socket {
    pub fn listen(folder: &Path, name: &'static str) -> io::Result<(Self, UnixListener)> {
        let socket = Self { folder: Arc::new(File::open(folder)?), name };
        let listener = UnixListener::bind(socket.path())?;
        listener.set_nonblocking(true)?;
        Ok((socket, listener))
    }

    fn path(&self) -> PathBuf {
        format!("/proc/self/fd/{}/{}", self.folder.as_raw_fd(), self.name).into()
    }

    /// Resolves once workerd's event loop has turned. This isn't HTTP, so workerd refuses it and runs no app code.
    pub async fn ping(&self) -> io::Result<()> {
        let mut stream = UnixStream::connect(self.path()).await?;
        stream.write_all(b"PING\r\n\r\n").await?;
        let mut refusal = Vec::new();
        match stream.take(1024).read_to_end(&mut refusal).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }
}

impl tower_service::Service<http::Uri> for Socket {
    type Response = TokioIo<Connection>;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, _: http::Uri) -> Self::Future {
        let socket = self.clone();
        Box::pin(async move { UnixStream::connect(socket.path()).await.map(Connection).map(TokioIo::new) })
    }
}

/// workerd may answer and hang up without reading an upload. What is written after that is discarded, since an error
/// would lose the answer. If there is none, reading says so.
pub struct Connection(UnixStream);

impl connect::Connection for Connection {
    fn connected(&self) -> connect::Connected {
        connect::Connected::new()
    }
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes).map(|written| match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        })
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
