//! The stdio transport. A line that is no JSON-RPC message gets an error reply, and the server carries on.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use firn_core::text::decode_lossy;
use firn_core::{Error, Result};
use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::handler::Handler;
use crate::session::ClientSession;

const LONGEST_LINE: u64 = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const INVALID_PARAMS: i32 = -32602;

fn write_line(message: &impl serde::Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    io::stdout().lock().write_all(&line)
}

fn refusal(id: &Value, code: i32, message: String) -> Value {
    json!({"jsonrpc": "2.0", "id": if id.is_string() || id.is_number() { id } else { &Value::Null }, "error": {"code": code, "message": message}})
}

/// Parses one line. `Err` is the JSON-RPC error to reply with.
fn read_message(line: &[u8]) -> Result<ClientJsonRpcMessage, Value> {
    let json: Value = serde_json::from_str(&decode_lossy(line))
        .map_err(|cause| refusal(&Value::Null, PARSE_ERROR, format!("the line is not JSON: {cause}")))?;
    let (id, params) = (&json["id"], &json["params"]);
    if json["method"] == "tools/call"
        && !(params["name"].is_string() && (params["arguments"].is_object() || params["arguments"].is_null()))
    {
        return Err(refusal(
            id,
            INVALID_PARAMS,
            "tools/call takes a name, and its arguments as an object".into(),
        ));
    }
    serde::Deserialize::deserialize(&json).map_err(|_| {
        refusal(
            id,
            INVALID_REQUEST,
            r#"it is no JSON-RPC message: send one object a line, with "jsonrpc": "2.0" and a method"#.into(),
        )
    })
}

fn read_lines(messages: &mpsc::UnboundedSender<ClientJsonRpcMessage>) -> io::Result<()> {
    let (mut input, mut has_begun) = (io::stdin().lock(), false);
    loop {
        let mut line = Vec::new();
        match (&mut input).take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            LONGEST_LINE if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                write_line(&refusal(
                    &Value::Null,
                    INVALID_REQUEST,
                    "the message is larger than 16 MB".into(),
                ))?;
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => match read_message(&line) {
                // A response before `initialize` answers no request, and would abort the handshake.
                Ok(ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)) if !has_begun => {}
                Ok(message) => {
                    has_begun |= matches!(&message, ClientJsonRpcMessage::Request(request) if request.request.method() == "initialize");
                    messages.send(message).map_err(io::Error::other)?;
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
    let (messages, lines) = mpsc::unbounded_channel();
    std::thread::spawn(move || read_lines(&messages));
    match rmcp::serve_server(Handler::new(session, false), Lines(lines)).await {
        Ok(running) => running.waiting().await.map(drop).map_err(Error::internal),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(cause) => Err(Error::invalid(
            format!("the handshake failed: {cause}"),
            "check the client's protocol version",
        )),
    }
}
