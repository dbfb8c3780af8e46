//! Reaching an endpoint directly, with or without TLS, and asking it for JSON.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::http::Request;
use tokio_tungstenite::tungstenite::http::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName};
use url::{Position, Url};

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
const LARGEST_ANSWER: u64 = 16 << 20;

pub(crate) trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

#[derive(Debug)]
pub enum EndpointError {
    /// Holds the cause.
    Unreachable(String),
    /// The status and the body of an answer that is no success.
    Answered(u16, Value),
}

pub(crate) fn unreachable(cause: impl ToString) -> EndpointError {
    EndpointError::Unreachable(cause.to_string())
}

#[derive(Clone, Default)]
pub struct Dialer {
    pub headers: BTreeMap<String, String>,
    /// The caller's environment, for `SSL_CERT_FILE` and `SSL_CERT_DIR`.
    pub env: BTreeMap<String, String>,
}

impl Dialer {
    pub(crate) async fn dial(&self, url: &Url) -> Result<Box<dyn Stream>, EndpointError> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let connecting = async {
            let port = url.port_or_known_default().unwrap_or_default();
            let plain = TcpStream::connect((host.as_str(), port)).await.map_err(unreachable)?;
            _ = plain.set_nodelay(true);
            if matches!(url.scheme(), "http" | "ws") {
                return Ok(Box::new(plain) as Box<dyn Stream>);
            }
            let name = host.clone().try_into().map_err(unreachable)?;
            Ok(Box::new(self.tls()?.connect(name, plain).await.map_err(unreachable)?))
        };
        tokio::time::timeout(CONNECT_LIMIT, connecting)
            .await
            .map_err(|_| unreachable("it does not answer"))?
    }

    fn tls(&self) -> Result<tokio_rustls::TlsConnector, EndpointError> {
        let config =
            firn_os::tls::client_config(firn_os::tls::usual_roots(&self.env), &Default::default(), "");
        Ok(Arc::new(config.map_err(unreachable)?).into())
    }

    /// Adds the dialer's headers, and Basic authentication for a user and password in the URL.
    pub(crate) fn add_headers(&self, url: &Url, headers: &mut HeaderMap) -> Result<(), EndpointError> {
        if !url.username().is_empty() || url.password().is_some() {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let basic = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
            headers.insert(AUTHORIZATION, format!("Basic {basic}").try_into().map_err(unreachable)?);
        }
        for (name, value) in &self.headers {
            headers.insert(
                HeaderName::try_from(name).map_err(unreachable)?,
                value.try_into().map_err(unreachable)?,
            );
        }
        Ok(())
    }

    /// Sends an HTTP request and returns its JSON body. A body that is not JSON is returned as a string.
    pub async fn ask(
        &self,
        method: &str,
        url: &Url,
        body: Option<&Value>,
        limit: Duration,
    ) -> Result<Value, EndpointError> {
        let request = Request::builder()
            .method(method)
            .uri(format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterQuery]))
            .header(CONTENT_TYPE, "application/json; charset=utf-8");
        let mut request = request.body(body.map(Value::to_string)).map_err(unreachable)?;
        self.add_headers(url, request.headers_mut())?;
        let client = firn_os::http::direct_as(&self.env, limit);
        let asking = tokio::task::spawn_blocking(move || {
            let (head, mut body) = match request.into_parts() {
                (head, Some(body)) => client.run(Request::from_parts(head, body)),
                (head, None) => client.run(Request::from_parts(head, ())),
            }?
            .into_parts();
            body.with_config().limit(LARGEST_ANSWER).read_to_vec().map(|body| (head, answer_in(&body)))
        });
        let (head, body) = asking.await.map_err(unreachable)?.map_err(unreachable)?;
        if head.status.is_success() {
            Ok(body)
        } else {
            Err(EndpointError::Answered(head.status.as_u16(), body))
        }
    }
}

pub(crate) fn answer_in(body: &[u8]) -> Value {
    serde_json::from_slice(body).unwrap_or_else(|_| String::from_utf8_lossy(body).trim().into())
}
