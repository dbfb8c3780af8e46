//! Streamable HTTP on loopback, for whoever has the token.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use firn_core::{Code, Error, Result};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, HeaderValue, ORIGIN, WWW_AUTHENTICATE};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use ring::digest::{SHA256, digest};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use crate::handler::Handler;
use crate::session::Session;

/// A client that has been silent this long loses its tabs.
const IDLE_LIMIT: Duration = Duration::from_secs(60 * 60);

fn objection(request: &Request<Incoming>, token: &str) -> Option<(StatusCode, &'static str)> {
    let given = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).unwrap_or_default().1;
    // Comparing hashes takes no time that tells of the token.
    let [given, wanted] = [given, token].map(|text| digest(&SHA256, text.as_bytes()));
    if request.headers().contains_key(ORIGIN) {
        Some((StatusCode::FORBIDDEN, "web pages may not use this server"))
    } else if given.as_ref() != wanted.as_ref() {
        Some((StatusCode::UNAUTHORIZED, "send the token as Authorization: Bearer TOKEN"))
    } else {
        (request.uri().path() != "/mcp").then_some((StatusCode::NOT_FOUND, "the server is at /mcp"))
    }
}

pub(crate) async fn serve(session: &Arc<Session>, port: u16, token: Option<String>) -> Result<()> {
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
    let answer = move |request: Request<Incoming>| {
        let (service, objection) = (service.clone(), objection(&request, &token));
        async move {
            let Some((status, reason)) = objection else {
                return Ok::<_, String>(service.handle(request).await);
            };
            let mut response = Response::new(Full::from(reason).boxed());
            *response.status_mut() = status;
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            Ok(response)
        }
    };
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(crate::session::POLL).await;
            continue;
        };
        _ = stream.set_nodelay(true);
        let service = hyper::service::service_fn(answer.clone());
        tokio::spawn(
            hyper::server::conn::http1::Builder::new().serve_connection(TokioIo::new(stream), service),
        );
    }
}
