//! Calls and their replies. Events go to one handler, in order and before any later reply, so none is lost.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};

use crate::clipping::Clipper;
use crate::events::{Event, Subscribed, parse_event};
use crate::framing::{Framer, LARGE_MESSAGE, parse_json};
use crate::{Command, Done, Failure, Refusal};

/// How much is kept of each string in an event. No URL is longer, and firn keeps less of a message or a request's body.
const EVENT_STRING_LIMIT: usize = 4 << 20;
/// The string limit for events that carry a picture, or a script's source map in a URL.
const BULKY_STRING_LIMIT: usize = 48 << 20;
const BULKY_EVENTS: [&str; 2] = ["Debugger.scriptParsed", "Page.screencastFrame"];

/// A reply's JSON.
type Outcome = Result<String, Failure>;

struct Waiting {
    session: Rc<str>,
    method: Cow<'static, str>,
    reply: oneshot::Sender<Outcome>,
    /// How much of each of the reply's strings is kept, if not all.
    string_limit: Option<usize>,
}

pub struct Connection {
    /// `None` once closed.
    outgoing: RefCell<Option<mpsc::UnboundedSender<Vec<u8>>>>,
    waiting: RefCell<HashMap<u64, Waiting>>,
    last_id: Cell<u64>,
    listeners: RefCell<Vec<std::rc::Weak<Listener>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u64>,
    method: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

impl Connection {
    /// Starts writing to `output`. Needs a `LocalSet`.
    pub fn new(mut output: impl AsyncWrite + Unpin + 'static) -> Rc<Self> {
        let (connection, mut queue) = Self::with_queue();
        tokio::task::spawn_local(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, 256).await > 0
                && output.write_all(&batch.concat()).await.is_ok()
            {
                batch.clear();
            }
        });
        connection
    }

    /// Each message in the queue ends with a NUL byte.
    pub(crate) fn with_queue() -> (Rc<Self>, mpsc::UnboundedReceiver<Vec<u8>>) {
        let (outgoing, queue) = mpsc::unbounded_channel();
        let connection = Self {
            outgoing: Some(outgoing).into(),
            waiting: RefCell::default(),
            last_id: Cell::new(0),
            listeners: RefCell::default(),
        };
        (Rc::new(connection), queue)
    }

    /// Reads until the browser goes away. The handler gets each event with its session's id.
    pub async fn read(&self, mut input: impl AsyncRead + Unpin, mut on_event: impl FnMut(&str, Event)) {
        let (mut framer, mut buffer) = (Framer::default(), vec![0; 64 * 1024]);
        let mut read_since_yield = 0;
        while let Ok(length @ 1..) = input.read(&mut buffer).await {
            let feeding = || {
                framer.feed(
                    &buffer[..length],
                    |start| self.string_limit(start),
                    |message| self.receive(message, &mut on_event),
                )
            };
            // After a panic an event is lost, so nothing that is known of the browser can be trusted.
            if catch_unwind(AssertUnwindSafe(feeding)).is_err() {
                break;
            }
            // A browser that never pauses must not keep the daemon from its other work.
            read_since_yield += length;
            if read_since_yield >= buffer.len() {
                read_since_yield = 0;
                tokio::task::yield_now().await;
            }
        }
        self.close();
    }

    /// Handles a complete message, as from a WebSocket. Returns false if the connection must end.
    pub(crate) fn receive_whole(&self, message: &[u8], on_event: &mut dyn FnMut(&str, Event)) -> bool {
        let receiving =
            || match (message.len() >= LARGE_MESSAGE).then(|| self.string_limit(message)).flatten() {
                Some(limit) => {
                    let mut clipper = Clipper::new(limit);
                    message.chunks(LARGE_MESSAGE).for_each(|chunk| clipper.feed(chunk));
                    self.receive(&clipper.kept, on_event);
                }
                None => self.receive(message, on_event),
            };
        catch_unwind(AssertUnwindSafe(receiving)).is_ok()
    }

    /// The string limit for a message, from its start: a reply begins with its id, and an event with its method.
    fn string_limit(&self, start: &[u8]) -> Option<usize> {
        let start = String::from_utf8_lossy(&start[..start.len().min(100)]);
        if let Some(method) = start.strip_prefix(r#"{"method":""#) {
            let is_bulky = BULKY_EVENTS.iter().any(|name| method.starts_with(name));
            return Some(if is_bulky { BULKY_STRING_LIMIT } else { EVENT_STRING_LIMIT });
        }
        let id = start.strip_prefix(r#"{"id":"#)?.split(',').next()?.parse().ok()?;
        self.waiting
            .borrow()
            .get(&id)
            .filter(|waiting| !waiting.reply.is_closed())
            .map_or(Some(LARGE_MESSAGE), |waiting| waiting.string_limit)
    }

    fn receive(&self, message: &[u8], on_event: &mut dyn FnMut(&str, Event)) {
        let message = String::from_utf8_lossy(message);
        let Ok(envelope) = serde_json::from_str::<Envelope>(&message) else {
            return tracing::warn!(bytes = message.len(), "the browser sent a message that is not JSON");
        };
        let payload = envelope.params.map_or("{}", RawValue::get);
        // Only names and times are logged, since parameters hold what the user typed.
        tracing::trace!("< {} {}", envelope.id.unwrap_or_default(), envelope.method.unwrap_or_default());
        if let Some(id) = envelope.id {
            let Some(waiting) = self.waiting.borrow_mut().remove(&id) else { return };
            _ = waiting.reply.send(match envelope.error {
                Some(error) => {
                    let error: Value = parse_json(error.get()).unwrap_or_default();
                    let refusal = Refusal::new(error["message"].as_str().unwrap_or("no reason given").to_owned());
tracing::debug!(method = %waiting.method, cause = refusal.message, "the browser refused a call");
Err(Failure::Refused(refusal))
}
None => Ok(payload.to_owned()),
            });
        } else if let Some(method) = envelope.method {
            self.listeners.borrow_mut().retain(|listener| listener.strong_count() > 0);
            let listeners: Vec<_> =
                self.listeners.borrow().iter().filter_map(std::rc::Weak::upgrade).collect();
            listeners
                .iter()
                .for_each(|listener| listener(envelope.session_id.unwrap_or_default(), method, payload));
            let Some(event) = Event::parse(method, payload) else { return };
            if let Event::Detached(detached) = &event {
                self.waiting.borrow_mut().retain(|_, waiting| *waiting.session != detached.session_id);
            }
            on_event(envelope.session_id.unwrap_or_default(), event);
        }
    }

    /// Fails every call that still waits. A browser exits when its pipe closes, but not when a WebSocket does.
    pub fn close(&self) {
        self.outgoing.take();
        self.waiting.take();
    }

    pub fn is_closed(&self) -> bool {
        self.outgoing.borrow().is_none()
    }

    /// Gives `listener` every event (session id, method, unparsed parameters) until the subscription is dropped.
    pub fn subscribe(&self, listener: impl Fn(&str, &str, &str) + 'static) -> Subscription {
        let listener: Rc<Listener> = Rc::new(listener);
        self.listeners.borrow_mut().push(Rc::downgrade(&listener));
        Subscription { _listener: listener }
    }

    /// The empty id is the browser's own session.
    pub fn session(self: &Rc<Self>, id: &str) -> Session {
        Session { connection: self.clone(), id: id.into() }
    }
}

type Listener = dyn Fn(&str, &str, &str);

#[must_use]
pub struct Subscription {
    _listener: Rc<Listener>,
}

#[derive(Clone)]
pub struct Session {
    connection: Rc<Connection>,
    id: Rc<str>,
}

impl Session {
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Sends at once, so calls reach the browser in the order made, whether or not they are awaited.
    pub fn call<R>(&self, command: Command<R>) -> Pending<R> {
        self.call_clipped(command, None)
    }

    /// With a limit, longer strings in the reply are clipped; see [`crate::split_clipped`].
    pub fn call_clipped<R>(&self, command: Command<R>, string_limit: Option<usize>) -> Pending<R> {
        Pending(self.transmit(command.method.into(), command.params, string_limit), PhantomData)
    }

    /// Passes on a call that another client of the protocol has made, such as Lighthouse.
    pub fn relay(&self, method: &str, params: Value) -> Pending<Value> {
        Pending(self.transmit(method.to_owned().into(), params, None), PhantomData)
    }

    fn transmit(
        &self,
        method: Cow<'static, str>,
        params: Value,
        string_limit: Option<usize>,
    ) -> oneshot::Receiver<Outcome> {
        let connection = &self.connection;
        let (reply, pending) = oneshot::channel();
        if let Some(outgoing) = &*connection.outgoing.borrow() {
            let id = connection.last_id.get() + 1;
            connection.last_id.set(id);
            tracing::trace!("> {id} {method}");
            let mut message = json!({"id": id, "method": method});
            message["params"] = params;
            if !self.id.is_empty() {
                message["sessionId"] = (*self.id).into();
            }
            let mut bytes = message.to_string().into_bytes();
            bytes.push(0);
            if outgoing.send(bytes).is_ok() {
                connection
                    .waiting
                    .borrow_mut()
                    .insert(id, Waiting { session: self.id.clone(), method, reply, string_limit });
            }
        }
        pending
    }

    /// For an event that only one job wants: gives `listener` each one until the subscription is dropped.
    pub fn on<E: Subscribed>(&self, listener: impl Fn(E) + 'static) -> Subscription {
        let id = self.id.clone();
        self.connection.subscribe(move |session, method, params| {
            if method == E::METHOD
                && session == &*id
                && let Some(event) = parse_event(method, params)
            {
                listener(event);
            }
        })
    }

    /// Sends a call whose reply does not matter.
    pub fn send<R>(&self, command: Command<R>) {
        drop(self.call(command));
    }
}

pub struct Pending<R = Done>(oneshot::Receiver<Outcome>, PhantomData<fn() -> R>);

impl<R> Pending<R> {
    pub fn without_result(self) -> Pending {
        Pending(self.0, PhantomData)
    }
}

impl<R: DeserializeOwned> Future for Pending<R> {
    type Output = Result<R, Failure>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|received| {
            let unreadable = |cause| Failure::Refused(Refusal::new(format!("unreadable reply: {cause}")));
            parse_json(&received.unwrap_or(Err(Failure::Gone))?).map_err(unreadable)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes two calls, lets the browser say `stream` and hang up, and returns what the calls and the handler got.
    fn exchange(stream: &[u8]) -> (Result<Value, Failure>, Result<Value, Failure>, usize) {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        tokio::task::LocalSet::new().block_on(&runtime, async {
            let connection = Connection::new(tokio::io::sink());
            let first = connection.session("").relay("First", json!({}));
            let second = connection.session("S").relay("Second", json!({}));
            let mut events = 0;
            connection.read(stream, |_, _| events += 1).await;
            (first.await, second.await, events)
        })
    }

    #[test]
    fn a_huge_reply_arrives_and_a_disconnect_fails_the_rest() {
        let text = "x".repeat(70_000_000);
        let (first, second, _) =
            exchange(format!("{{\"id\":1,\"result\":{{\"text\":\"{text}\"}}}}\0").as_bytes());
        assert_eq!(first.unwrap()["text"].as_str().unwrap().len(), text.len());
        assert_eq!(second, Err(Failure::Gone));
    }

    #[test]
    fn binary_frames_unknown_events_and_lone_surrogates_lose_nothing() {
        let messages: [&[u8]; 6] = [
            b"\xd8\x18\xff\xfe",
            br#"{"method":"Future.event","params":{"x":1}}"#,
            br#"{"method":"Page.javascriptDialogOpening","params":{"message":"\ud83d","newField":1}}"#,
            br#"{"id":1,"result":{"text":"a\udc00"},"newField":1}"#,
            br#"{"id":2,"error":{"message":"no"}}"#,
            b"",
        ];
        let (first, second, events) = exchange(&messages.join(&0));
        assert_eq!(first, Ok(json!({"text": "a\u{fffd}"})));
        assert_eq!(second, Err(Failure::Refused(Refusal::new("no".into()))));
        assert_eq!(events, 1);
    }

    #[tokio::test]
    async fn a_panic_in_the_event_handler_ends_the_connection_and_its_calls() {
        let (connection, _queue) = Connection::with_queue();
        let pending = connection.session("").relay("Browser.getVersion", json!({}));
        let (mut browser, input) = tokio::io::duplex(1024);
        browser.write_all(b"{\"method\":\"Target.targetDestroyed\",\"params\":{}}\0").await.unwrap();
        connection.read(input, |_, _| panic!("a bug")).await;
        assert!(connection.is_closed());
        assert_eq!(pending.await, Err(Failure::Gone));
    }
}
