//! The stdio transport. A line that is no JSON-RPC message gets an error reply, and the server carries on.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use firn_core::{Error, Result};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use tokio::sync::mpsc;

use crate::handler::Handler;
use crate::messages::{self, LARGEST_MESSAGE};
use crate::session::ClientSession;

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

/// What is left of the current line.
struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut part = self.0.fill_buf()?.split(|byte| *byte == b'\n').next().unwrap_or_default();
        part.read(buffer).inspect(|length| self.0.consume(*length))
    }
}

fn read_lines(server: &mpsc::UnboundedSender<ClientJsonRpcMessage>) -> io::Result<()> {
    let (mut input, mut has_begun) = (io::stdin().lock(), false);
    loop {
        let mut line = Vec::new();
        match (&mut input).take(LARGEST_MESSAGE as u64).read_until(b'\n', &mut line)? {
            0 => return Ok(()),
            LARGEST_MESSAGE if !line.ends_with(b"\n") => {
                let refusal = messages::too_large(line.chain(RestOfLine(&mut input)));
                input.skip_until(b'\n')?;
                write_line(&refusal)?;
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => match messages::read(&line).map(|(message, _)| message) {
                // A response before the first request answers none, and would abort the handshake.
                Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) if !has_begun => {}
                Ok(message) => {
                    has_begun |= matches!(&message, ClientJsonRpcMessage::Request(request) if request.request.method() != "ping");
                    server.send(message).map_err(io::Error::other)?;
                }
                Err(reply) => write_line(&reply)?,
            },
        }
    }
}

struct Lines(mpsc::UnboundedReceiver<ClientJsonRpcMessage>);

impl rmcp::transport::Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(write_line(&message))
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.0.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) async fn serve(session: &Arc<ClientSession>) -> Result<()> {
    let (sender, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || read_lines(&sender));
    match rmcp::serve_server(Handler::new(session, false), Lines(lines)).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid(
            format!("the handshake failed: {cause}"),
            "check the client's protocol version",
        )),
    }
}
