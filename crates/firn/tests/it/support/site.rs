//! A loopback server. To a browser, its two names `127.0.0.1` and `localhost` are two sites.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub query: HashMap<String, String>,
    pub cookie: String,
}

#[derive(Clone)]
pub struct Response {
    /// Zero never answers.
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: vec![("Content-Type", media_type.to_owned())], body: body.into() }
    }

    pub fn html(status: u16, html: &str) -> Self {
        Self::new(status, "text/html; charset=utf-8", html)
    }

    pub fn never() -> Self {
        Self::html(0, "")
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

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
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
        io::copy(&mut (&mut input).take(header("content-length").parse().unwrap_or(0)), &mut io::sink())?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let request = Request { path: path.to_owned(), query, cookie: header("cookie").to_owned() };
        self.requests.lock().unwrap().push(request.clone());
        self.requested.notify_all();

        let routes = self.routes.lock().unwrap().clone();
        let route =
            routes.iter().filter(|(start, _)| path.starts_with(*start)).max_by_key(|(start, _)| start.len());
        let Response { status, headers, body } =
            route.map_or(Response::html(404, "not found"), |(_, handler)| handler(&request));
        if status == 0 {
            self.unanswered.fetch_add(1, Ordering::SeqCst);
            _ = input.read_to_end(&mut Vec::new());
            self.unanswered.fetch_sub(1, Ordering::SeqCst);
            return Ok(());
        }
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let fixed = format!("Content-Length: {}\r\nCache-Control: no-store\r\nConnection: close", body.len());
        stream.write_all(
            &[format!("HTTP/1.1 {status} X\r\n{headers}{fixed}\r\n\r\n").as_bytes(), &body].concat(),
        )
    }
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
