//! The empty shell for anyone, and the calls under `/api/` for whoever has logged in.

use std::sync::Arc;
use std::time::Duration;

use firn_core::{Error, Result};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

use crate::Shared;

const LARGEST_REQUEST: usize = 1 << 20;
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// Each one's name and content.
const ASSETS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

type Answer = Response<Full<Bytes>>;

fn response(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Answer {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    let headers = HEADERS.into_iter().chain([("content-type", media_type)]);
    response.headers_mut().extend(
        headers.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))),
    );
    response
}

fn reply(shared: &Shared, status: StatusCode, envelope: Value) -> Answer {
    response(status, "application/json", shared.without_private_paths(envelope.to_string()))
}

fn asset(path: &str) -> Option<Answer> {
    let (name, content) = ASSETS
        .iter()
        .find(|(name, _)| path.strip_prefix('/') == Some(name) || (path == "/" && *name == "index.html"))?;
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("png") => "image/png",
        _ => "text/html; charset=utf-8",
    };
    Some(response(StatusCode::OK, media_type, *content))
}

async fn answer(request: Request<Incoming>, shared: &Arc<Shared>) -> Result<Answer, (StatusCode, Error)> {
    let gate = &shared.gate;
    let refused = |status, cause: &str| (status, Error::invalid(cause, "open a new link from firn ui"));
    let (head, body) = request.into_parts();
    let header = |name: &str| head.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let is_own_origin = header("origin").map(|origin| origin.strip_prefix("http://") == Some(&gate.host));
    if header("host") != Some(&gate.host) || !is_own_origin.unwrap_or(head.method == Method::GET) {
        return Err(refused(StatusCode::FORBIDDEN, "the request comes from another site"));
    }
    if let Some(asset) = asset(head.uri.path()).filter(|_| head.method == Method::GET) {
        return Ok(asset);
    }
    let call = head
        .uri
        .path()
        .strip_prefix("/api/")
        .filter(|_| head.method == Method::POST)
        .unwrap_or_default()
        .to_owned();
    let login = header("authorization").and_then(|value| value.strip_prefix("Bearer ")).unwrap_or_default();
    match gate.admits(login, header("x-csrf-token").unwrap_or_default()) {
        _ if call == "login" => {}
        None => return Err(refused(StatusCode::UNAUTHORIZED, "this page is not logged in")),
        Some(false) => return Err(refused(StatusCode::FORBIDDEN, "the CSRF token is missing or wrong")),
        Some(true) => {}
    }
    let body = Limited::new(body, LARGEST_REQUEST).collect().await.ok();
    let args = body.and_then(|body| serde_json::from_slice::<Value>(&body.to_bytes()).ok());
    let args =
        args.ok_or_else(|| refused(StatusCode::BAD_REQUEST, "the request is not JSON of at most 1 MB"))?;
    let data = if call == "login" {
        gate.log_in(args["token"].as_str().unwrap_or_default())
            .ok_or_else(|| refused(StatusCode::UNAUTHORIZED, "this link has been used, or is too old"))?
    } else {
        let shared = shared.clone();
        let outcome = tokio::task::spawn_blocking(move || shared.answer(&call, &args)).await;
        outcome.map_err(Error::internal).flatten().map_err(|error| (StatusCode::BAD_REQUEST, error))?
    };
    Ok(reply(shared, StatusCode::OK, json!({"ok": true, "data": data})))
}

pub(crate) fn serve(listener: std::net::TcpListener, shared: Arc<Shared>) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    listener.set_nonblocking(true)?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let service = hyper::service::service_fn(move |request| {
        let shared = shared.clone();
        async move {
            let refusal = |(status, error): (_, Error)| {
                reply(&shared, status, json!({"ok": false, "error": error.to_json()}))
            };
            Ok::<_, String>(answer(request, &shared).await.unwrap_or_else(refusal))
        }
    });
    std::thread::spawn(move || {
        runtime.block_on(async {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => drop(tokio::spawn(
                        hyper::server::conn::http1::Builder::new()
                            .serve_connection(TokioIo::new(stream), service.clone()),
                    )),
                    // Out of descriptors, most likely. Those in use will close.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        })
    });
    Ok(())
}
