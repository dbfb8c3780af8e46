//! A loopback server. To a browser, its two names `127.0.0.1` and `localhost` are two sites.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub query: HashMap<String, String>,
    pub cookie: String,
    pub method: String,
    /// With their names in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }
}

#[derive(Clone)]
pub struct Response {
    /// Zero never answers.
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// How many more bytes it announces, which never come.
    missing: usize,
    /// Whether it goes without a length.
    is_chunked: bool,
}

impl Response {
    pub fn new(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: vec![("Content-Type", media_type.to_owned())],
            body: body.into(),
            missing: 0,
            is_chunked: false,
        }
    }

    pub fn html(status: u16, html: &str) -> Self {
        Self::new(status, "text/html; charset=utf-8", html)
    }

    pub fn never() -> Self {
        Self::html(0, "")
    }

    pub fn stalling(self) -> Self {
        Self { missing: 1, ..self }
    }

    pub fn chunked(self) -> Self {
        Self { is_chunked: true, ..self }
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.to_owned()));
        self
    }
}

type Handler = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

#[derive(Default)]
struct Shared {
    /// By the start of the path; the longest that fits answers.
    routes: Mutex<HashMap<String, Handler>>,
    requests: Mutex<Vec<Request>>,
    requested: Condvar,
    unanswered: AtomicUsize,
    connections: AtomicUsize,
}

#[derive(Clone)]
pub struct Site {
    pub port: u16,
    shared: Arc<Shared>,
}

impl Site {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), shared: Arc::default() };
        let shared = site.shared.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                shared.connections.fetch_add(1, Ordering::SeqCst);
                let shared = shared.clone();
                std::thread::spawn(move || shared.answer(&stream));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    pub fn away(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    /// Under a name that firn takes for another machine's, and that the tests' browser resolves to this one.
    pub fn remote(&self, name: &str, path: &str) -> String {
        format!("http://{name}.staging.test:{}{path}", self.port)
    }

    pub fn route(
        &self,
        path: &str,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> String {
        self.shared.routes.lock().unwrap().insert(path.to_owned(), Arc::new(handler));
        self.url(path)
    }

    pub fn serve(&self, path: &str, response: Response) -> String {
        self.route(path, move |_| response.clone())
    }

    /// `{{AWAY}}` in the page stands for the other site.
    pub fn page(&self, path: &str, html: &str) -> String {
        let html = format!("<!doctype html>{}", html.replace("{{AWAY}}", &self.away("")));
        self.serve(path, Response::html(200, &html))
    }

    pub fn script(&self, path: &str, source: &str) -> String {
        self.serve(path, Response::new(200, "text/javascript", source))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    /// How many there have been, also those that brought no request.
    pub fn connections(&self) -> usize {
        self.shared.connections.load(Ordering::SeqCst)
    }

    /// How many connections still wait for a `Response::never`.
    pub fn unanswered(&self) -> usize {
        self.shared.unanswered.load(Ordering::SeqCst)
    }

    /// Returns whether the requests came to satisfy `condition`.
    pub fn await_requests(&self, condition: impl Fn(&[Request]) -> bool) -> bool {
        let requests = self.shared.requests.lock().unwrap();
        let waited =
            self.shared.requested.wait_timeout_while(requests, super::PATIENCE, |all| !condition(all));
        !waited.unwrap().1.timed_out()
    }

    #[track_caller]
    pub fn await_request(&self, path: &str) -> Request {
        let came = self.await_requests(|all| all.iter().any(|request| request.path == path));
        assert!(came, "{path} was never requested");
        self.requests().into_iter().rfind(|request| request.path == path).unwrap()
    }
}

impl Shared {
    fn answer(&self, mut stream: &TcpStream) -> io::Result<()> {
        let mut input = BufReader::new(stream);
        let head: Vec<_> =
            (&mut input).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
        let header = |name: &str| {
            let mut headers = head.iter().filter_map(|line| line.split_once(": "));
            headers.find(|(other, _)| other.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
        };
        let mut body = Vec::new();
        (&mut input).take(header("content-length").parse().unwrap_or(0)).read_to_end(&mut body)?;
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let request = Request {
            path: path.to_owned(),
            query,
            cookie: header("cookie").to_owned(),
            method: head[0].split(' ').next().unwrap().to_owned(),
            headers: headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
            body: String::from_utf8_lossy(&body).into_owned(),
        };
        self.requests.lock().unwrap().push(request.clone());
        self.requested.notify_all();

        if request.header("upgrade") == "websocket" {
            return echo_once(&request, &mut input, stream);
        }
        let routes = self.routes.lock().unwrap().clone();
        let route =
            routes.iter().filter(|(start, _)| path.starts_with(*start)).max_by_key(|(start, _)| start.len());
        let Response { status, mut headers, mut body, missing, is_chunked } =
            route.map_or(Response::html(404, "not found"), |(_, handler)| handler(&request));
        if status == 0 {
            self.unanswered.fetch_add(1, Ordering::SeqCst);
            _ = input.read_to_end(&mut Vec::new());
            self.unanswered.fetch_sub(1, Ordering::SeqCst);
            return Ok(());
        }
        if headers.iter().all(|(name, _)| *name != "Cache-Control") {
            headers.push(("Cache-Control", "no-store".into()));
        }
        if is_chunked {
            headers.push(("Transfer-Encoding", "chunked".into()));
            let end = if missing == 0 { "\r\n0\r\n\r\n" } else { "\r\n" };
            body = [format!("{:x}\r\n", body.len()).as_bytes(), &body, end.as_bytes()].concat();
        } else {
            headers.push(("Content-Length", (body.len() + missing).to_string()));
        }
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let fixed = "Connection: close";
        stream.write_all(
            &[format!("HTTP/1.1 {status} X\r\n{headers}{fixed}\r\n\r\n").as_bytes(), &body].concat(),
        )?;
        if missing > 0 {
            input.read_to_end(&mut Vec::new())?;
        }
        Ok(())
    }
}

/// A WebSocket that sends its first message back, if that is short.
fn echo_once(request: &Request, input: &mut impl Read, mut stream: &TcpStream) -> io::Result<()> {
    let key = format!("{}258EAFA5-E914-47DA-95CA-C5AB0DC85B11", request.header("sec-websocket-key"));
    let accept =
        BASE64_STANDARD.encode(ring::digest::digest(&ring::digest::SHA1_FOR_LEGACY_USE_ONLY, key.as_bytes()));
    write!(
        stream,
        "HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: {accept}\r\n\r\n"
    )?;
    let mut head = [0; 6];
    input.read_exact(&mut head)?;
    let mut text = vec![0; usize::from(head[1] & 127)];
    input.read_exact(&mut text)?;
    text.iter_mut().zip(head[2..].iter().cycle()).for_each(|(byte, mask)| *byte ^= mask);
    stream.write_all(&[&[0x81, text.len() as u8], &text[..]].concat())?;
    input.read_to_end(&mut text).map(drop)
}

/// A port that nothing listens on. It is below the range that the system hands out, so no other test's server
/// can get it meanwhile.
pub fn free_port() -> u16 {
    static NEXT: Mutex<u16> = Mutex::new(0);
    let mut next = NEXT.lock().unwrap();
    loop {
        *next += 1;
        let port = 20_000 + (std::process::id() % 100) as u16 * 100 + *next;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}
