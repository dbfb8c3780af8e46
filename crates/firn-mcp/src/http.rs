//! Streamable HTTP on loopback, for whoever has the token.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, ORIGIN, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use firn_core::{Code, Error, Result};
use ring::digest::{SHA256, digest};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use crate::handler::Handler;
use crate::session::ClientSession;

/// A client that has been silent this long loses its tabs.
const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);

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
    let (mut sessions, session) = (LocalSessionManager::default(), session.clone());
    sessions.session_config.keep_alive = Some(IDLE_LIMIT);
    let service = StreamableHttpService::new(
        move || Ok(Handler::new(&session, true)),
        sessions.into(),
        StreamableHttpServerConfig::default(),
    );
    let routes = Router::new()
        .route_service("/mcp", service)
        .fallback(async || (StatusCode::NOT_FOUND, "the server is at /mcp"))
        .layer(from_fn_with_state(token, authorize));
    axum::serve(listener.tap_io(|stream| _ = stream.set_nodelay(true)), routes).await.map_err(Error::internal)
}
