//! Serves the static assets to anyone, and the calls under `/api/` and the events to whoever has logged in.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use firn_core::{Error, Result};
use serde_json::Value;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;

use crate::calls::Call;
use crate::{Shared, events};

const LARGEST_REQUEST: usize = 1 << 20;
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src blob:; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

#[derive(rust_embed::Embed)]
#[folder = "assets"]
struct Assets;

fn reply(shared: &Shared, outcome: Result<Value, (StatusCode, Error)>) -> Response {
    let status = outcome.as_ref().map_or_else(|(status, _)| *status, |_| StatusCode::OK);
    (status, [("content-type", "application/json")], shared.envelope(outcome.map_err(|(_, error)| error)))
        .into_response()
}

fn refused(status: StatusCode, cause: &str) -> (StatusCode, Error) {
    (status, Error::invalid(cause, "start the console again, which opens a new link"))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Middleware that checks every request's `Host` and `Origin`, and adds the security headers to the response.
async fn same_site(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> impl IntoResponse {
    let (headers, host) = (request.headers(), Some(shared.auth.host.as_str()));
    let is_own_origin = header(headers, "origin").map(|origin| origin.strip_prefix("http://") == host);
    let response = match header(headers, "host") == host
        && is_own_origin.unwrap_or(request.method() == Method::GET)
    {
        true => next.run(request).await,
        false => reply(&shared, Err(refused(StatusCode::FORBIDDEN, "the request comes from another site"))),
    };
    (HEADERS, response)
}

async fn asset(State(shared): State<Arc<Shared>>, method: Method, uri: Uri) -> Response {
    let name =
        Some(uri.path().trim_start_matches('/')).filter(|name| !name.is_empty()).unwrap_or("index.html");
    let Some(file) = Assets::get(name).filter(|_| method == Method::GET) else {
        return reply(&shared, Err(refused(StatusCode::UNAUTHORIZED, "this page is not logged in")));
    };
    ([("content-type", firn_core::text::content_type(name).unwrap_or_default())], file.data).into_response()
}

/// Accepts a page's WebSocket. Its `Origin` has been checked if it has one, as a browser's always does.
async fn upgrade(State(shared): State<Arc<Shared>>, mut request: Request) -> Response {
    let headers = request.headers();
    let Some(key) = header(headers, "sec-websocket-key").filter(|_| headers.contains_key("origin")) else {
        return reply(
            &shared,
            Err(refused(StatusCode::FORBIDDEN, "the request is not from the console's page")),
        );
    };
    let accept = derive_accept_key(key.as_bytes());
    tokio::spawn(events::serve(shared, hyper::upgrade::on(&mut request)));
    let headers =
        [("connection", "upgrade"), ("upgrade", "websocket"), ("sec-websocket-accept", accept.as_str())];
    (StatusCode::SWITCHING_PROTOCOLS, headers).into_response()
}

/// A file's bytes, as a type that no browser shows or runs.
async fn download(shared: Arc<Shared>, args: Value) -> Result<Response> {
    let request = serde_json::from_value(args)
        .map_err(|cause| Error::invalid(cause.to_string(), "choose one of the run's files"))?;
    let bytes =
        tokio::task::spawn_blocking(move || shared.bytes(&request)).await.map_err(Error::internal)??;
    Ok(([("content-type", "application/octet-stream")], bytes).into_response())
}

async fn answer(
    shared: &Arc<Shared>,
    call: String,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, (StatusCode, Error)> {
    let login =
        header(&headers, "authorization").and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    match shared.auth.admits(login, header(&headers, "x-csrf-token").unwrap_or_default()) {
        _ if call == "login" => {}
        None => return Err(refused(StatusCode::UNAUTHORIZED, "this page is not logged in")),
        Some(false) => return Err(refused(StatusCode::FORBIDDEN, "the CSRF token is missing or wrong")),
        Some(true) => {}
    }
    let args = axum::body::to_bytes(body, LARGEST_REQUEST)
        .await
        .ok()
        .and_then(|body| serde_json::from_slice::<Value>(&body).ok());
    let args =
        args.ok_or_else(|| refused(StatusCode::BAD_REQUEST, "the request is not JSON of at most 1 MB"))?;
    let failed = |error| (StatusCode::BAD_REQUEST, error);
    let data = match call.as_str() {
        "login" => {
            let login = shared.auth.log_in(args["token"].as_str().unwrap_or_default());
            login
                .ok_or_else(|| refused(StatusCode::UNAUTHORIZED, "this link has been used, or is too old"))?
        }
        "run-bytes" => return download(shared.clone(), args).await.map_err(failed),
        name => shared.answer(Call::parse(name, &args).map_err(failed)?).await.map_err(failed)?,
    };
    Ok(reply(shared, Ok(data)))
}

pub(crate) fn serve(listener: std::net::TcpListener, shared: Arc<Shared>) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let call = async |State(shared): State<Arc<Shared>>, Path(call), headers, body| {
        answer(&shared, call, headers, body).await.unwrap_or_else(|refusal| reply(&shared, Err(refusal)))
    };
    let routes = Router::new()
        .route("/api/{call}", post(call).fallback(asset))
        .route("/events", get(upgrade).fallback(asset))
        .fallback(asset)
        .layer(from_fn_with_state(shared.clone(), same_site))
        .with_state(shared);
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()));
    Ok(())
}
