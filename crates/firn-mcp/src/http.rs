//! Streamable HTTP on loopback, for whoever has the token.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::connect_info::Connected;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, ORIGIN, WWW_AUTHENTICATE};
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::serve::IncomingStream;
use firn_core::{Code, Error, Result};
use ring::digest::{SHA256, digest};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::net::TcpListener;

use crate::Server;
use crate::handler::Handler;
use crate::messages::{self, LARGEST_MESSAGE};
use crate::session::ClientSession;
use crate::sessionless::{ClientKey, Clients, IDLE_LIMIT, Peer};

const DEPARTURE_CHECK: Duration = Duration::from_secs(1);
/// How much of a message that is too large is searched for its id.
const MOST_SEARCHED: usize = 4 * LARGEST_MESSAGE;

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        _ = stream.io().set_nodelay(true);
        (*stream.remote_addr()).into()
    }
}

fn refuse(status: StatusCode, error: &Value) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], error.to_string()).into_response()
}

/// Answers a message that cannot be read. To one without an MCP session, adds its client's `ClientSession`.
async fn admit(
    State((server, clients)): State<(Arc<Server>, Arc<Clients>)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    if request.method() != Method::POST {
        let mut response = next.run(request).await;
        // The Python SDK takes the end of a session as failed unless it gets 200 or 204.
        if response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        return response;
    }
    let (mut head, body) = request.into_parts();
    let json = match axum::body::to_bytes(body, MOST_SEARCHED).await {
        Ok(bytes) if bytes.len() <= LARGEST_MESSAGE => match messages::read(&bytes) {
            Ok((_, json)) => json,
            Err(error) => return refuse(StatusCode::BAD_REQUEST, &error),
        },
        bytes => {
            return refuse(
                StatusCode::PAYLOAD_TOO_LARGE,
                &messages::too_large(&bytes.unwrap_or_default()[..]),
            );
        }
    };
    let is_discovery = json["method"] == "server/discover";
    if !head.headers.contains_key("mcp-session-id") && (is_discovery || json["method"] == "tools/call") {
        let mut query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        let key = match query.find(|(name, _)| name == "client") {
            Some((_, name)) => ClientKey::Named(name.into_owned()),
            None => ClientKey::OfProcess {
                process: tokio::task::spawn_blocking(move || peer.process()).await.unwrap_or_default(),
                client_info: json["params"]["_meta"]["io.modelcontextprotocol/clientInfo"].to_string(),
            },
        };
        head.extensions.insert(clients.session_of(&server, &key, is_discovery));
    }
    next.run(Request::from_parts(head, json.to_string().into())).await
}

async fn authorize(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).unwrap_or_default().1;
    // Compare hashes, so that the timing reveals nothing about the token.
    let [given, wanted] = [given, &token].map(|text| digest(&SHA256, text.as_bytes()));
    let (status, reason) = if request.headers().contains_key(ORIGIN) {
        (StatusCode::FORBIDDEN, "web pages may not use this server")
    } else if given.as_ref() != wanted.as_ref() {
        (StatusCode::UNAUTHORIZED, "send the token as Authorization: Bearer TOKEN")
    } else {
        return next.run(request).await;
    };
    (status, [(WWW_AUTHENTICATE, "Bearer")], reason).into_response()
}

pub(crate) async fn serve(session: &Arc<ClientSession>, port: u16, token: Option<String>) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|cause| {
        Error::new(
            Code::PortInUse,
            format!("cannot listen on port {port}: {cause}"),
            "give another, or 0 for any",
        )
    })?;
    println!("http://{}/mcp", listener.local_addr().map_err(Error::internal)?);
    let token: Arc<str> = match token {
        Some(token) => token.into(),
        None => {
            let token = firn_run::channel::new_token()?;
            println!("Authorization: Bearer {token}");
            token.into()
        }
    };
    let (mut sessions, session, clients) =
        (LocalSessionManager::default(), session.clone(), Arc::new(Clients::default()));
    sessions.session_config.keep_alive = Some(IDLE_LIMIT);
    let admitting = from_fn_with_state((session.server.clone(), clients.clone()), admit);
    let mut config = StreamableHttpServerConfig::default();
    config.max_request_body_bytes = MOST_SEARCHED;
    let service =
        StreamableHttpService::new(move || Ok(Handler::new(&session, true)), sessions.into(), config);
    let routes = Router::new()
        .route_service("/mcp", service)
        .layer(admitting)
        .fallback(async || (StatusCode::NOT_FOUND, "the server is at /mcp"))
        .layer(from_fn_with_state(token, authorize));
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(DEPARTURE_CHECK).await;
            clients.dismiss_departed();
        }
    });
    axum::serve(listener, routes.into_make_service_with_connect_info::<Peer>()).await.map_err(Error::internal)
}
