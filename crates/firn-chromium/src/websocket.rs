//! The protocol over a WebSocket, which we open or an extension does.

use std::rc::Rc;

use futures_util::{SinkExt, StreamExt};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};
use url::Url;

use crate::Connection;
use crate::events::Event;
use crate::net::{Dialer, EndpointError, Stream, answer_in, unreachable};

const LARGEST_MESSAGE: usize = 512 << 20;

fn limits() -> Option<WebSocketConfig> {
    Some(
        WebSocketConfig::default()
            .max_message_size(Some(LARGEST_MESSAGE))
            .max_frame_size(Some(LARGEST_MESSAGE)),
    )
}

pub struct Socket(WebSocketStream<Box<dyn Stream>>);

impl Dialer {
    pub async fn open(&self, url: &Url) -> Result<Socket, EndpointError> {
        let mut request = url.as_str().into_client_request().map_err(unreachable)?;
        self.add_headers(url, request.headers_mut())?;
        match tokio_tungstenite::client_async_with_config(request, self.dial(url).await?, limits()).await {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(Error::Http(answer)) => Err(EndpointError::Answered(
                answer.status().as_u16(),
                answer_in(answer.body().as_deref().unwrap_or_default()),
            )),
            Err(cause) => Err(unreachable(cause)),
        }
    }
}

impl Socket {
    /// Answers 403 unless the request has this `Origin`.
    pub async fn accept(stream: TcpStream, origin: &str) -> Option<Self> {
        let judge = |request: &Request, response: Response| {
            if request.headers().get("origin").is_some_and(|given| given == origin) {
                return Ok(response);
            }
            let mut refusal = ErrorResponse::new(Some("only firn's extension may connect".into()));
            *refusal.status_mut() = tokio_tungstenite::tungstenite::http::StatusCode::FORBIDDEN;
            Err(refusal)
        };
        _ = stream.set_nodelay(true);
        let stream: Box<dyn Stream> = Box::new(stream);
        tokio_tungstenite::accept_hdr_async_with_config(stream, judge, limits()).await.ok().map(Self)
    }

    /// Sends a handshake message, before the DevTools protocol begins.
    pub async fn say(&mut self, message: &Value) -> Option<()> {
        self.0.send(Message::text(message.to_string())).await.ok()
    }

    pub async fn hear(&mut self) -> Option<Value> {
        serde_json::from_str(self.0.next().await?.ok()?.to_text().ok()?).ok()
    }

    pub fn into_connection(self) -> (Rc<Connection>, Carrier) {
        let (connection, queue) = Connection::with_queue();
        (connection.clone(), Carrier { socket: self, connection, queue })
    }
}

/// Carries a connection's messages over its WebSocket. Nothing is sent or received until it runs.
pub struct Carrier {
    socket: Socket,
    connection: Rc<Connection>,
    queue: UnboundedReceiver<Vec<u8>>,
}

impl Carrier {
    /// Runs until either side closes. The handler gets each event with its session's id.
    pub async fn run(self, mut on_event: impl FnMut(&str, Event)) {
        let Self { socket, connection, mut queue } = self;
        let (mut output, mut input) = socket.0.split();
        let writing = async {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, 256).await > 0 {
                for mut message in batch.drain(..) {
                    message.pop();
                    output.feed(Message::Text(Utf8Bytes::try_from(message).ok()?)).await.ok()?;
                }
                output.flush().await.ok()?;
            }
            output.close().await.ok()
        };
        let reading = async {
            while let Some(Ok(message)) = input.next().await {
                match message {
                    Message::Close(_) => break,
                    Message::Text(_) | Message::Binary(_) => {
                        let may_go_on = connection.receive_whole(&message.into_data(), &mut on_event);
                        if !may_go_on {
                            break;
                        }
                    }
                    _ => {}
                }
            }
        };
        tokio::select! {
            _ = writing => {}
            () = reading => {}
        }
        connection.close();
    }
}
