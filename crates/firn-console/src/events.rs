//! A page's WebSocket, on which it is sent its view's data, and what needs a person, whenever those change.
//!
//! Other processes write the runs and the database, so the server looks at them again and again, and sends only what differs.
//! It is no event stream over HTTP, since a browser gives an origin six connections for all its tabs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use firn_core::{Error, locked};
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::Shared;
use crate::calls::{Call, Updates};

const LOGIN_LIMIT: Duration = Duration::from_secs(5);
const LARGEST_MESSAGE: usize = 64 * 1024;
const PAUSE: Duration = Duration::from_millis(250);
/// The pause after a slow look is this many times as long as the look, which bounds the load.
const REST_FACTOR: u32 = 4;
/// The page takes a longer silence for a lost connection.
const HEARTBEAT: Duration = Duration::from_secs(2);

/// The first message. A browser lets no page set a WebSocket's headers.
#[derive(Deserialize)]
struct Login {
    login: String,
    csrf: String,
}

/// Each later message names the data that the page wants from now on.
#[derive(Clone, Default, Deserialize)]
struct Subscription {
    /// Comes back with each answer, so that the page can drop those for an earlier view.
    id: u64,
    /// `None` while the page is hidden.
    call: Option<String>,
    #[serde(default)]
    args: Value,
}

fn parsed<T: DeserializeOwned>(message: Message) -> Option<T> {
    serde_json::from_str(message.to_text().ok()?).ok()
}

/// Never returns. A new subscription drops it.
async fn send_updates(
    shared: &Arc<Shared>,
    Subscription { id, call, args }: Subscription,
    outbox: &mpsc::Sender<String>,
) {
    let mut sent = String::new();
    while let Some(name) = &call {
        let (changed, started, call) = (shared.changed.notified(), Instant::now(), Call::parse(name, &args));
        let updates = call.as_ref().map_or(Updates::Never, Call::updates);
        let outcome = match call {
            Ok(_) if updates == Updates::Never => {
                Err(Error::invalid("that call is no view", "check the page's address"))
            }
            Ok(call) => shared.answer(call).await,
            Err(error) => Err(error),
        };
        let is_final = updates == Updates::Never || (updates == Updates::Once && outcome.is_ok());
        let reply = shared.envelope(outcome);
        if reply != sent {
            _ = outbox.send(format!(r#"{{"view":{id},"reply":{reply}}}"#)).await;
            sent = reply;
        }
        if is_final {
            break;
        }
        _ = timeout(PAUSE.max(started.elapsed() * REST_FACTOR), changed).await;
    }
    std::future::pending().await
}

/// Sends the pending confirmation, and the tabs that need a person.
async fn send_status(shared: &Arc<Shared>, outbox: &mpsc::Sender<String>) {
    let mut sent = String::new();
    loop {
        let (changed, own) = (shared.changed.notified(), shared.clone());
        *locked(&shared.last_call) = Instant::now();
        let status = tokio::task::spawn_blocking(move || {
            own.announce_presence();
            json!({"question": own.questions.first(), "tabs": own.tabs_for_person()})
        });
        let reply = shared.envelope(status.await.map_err(Error::internal));
        if reply != sent {
            _ = outbox.send(format!(r#"{{"status":{reply}}}"#)).await;
            sent = reply;
        }
        _ = timeout(PAUSE, changed).await;
    }
}

pub(crate) async fn serve(shared: Arc<Shared>, upgrade: OnUpgrade) -> Option<()> {
    let limits = WebSocketConfig::default()
        .max_message_size(Some(LARGEST_MESSAGE))
        .max_frame_size(Some(LARGEST_MESSAGE));
    let socket =
        WebSocketStream::from_raw_socket(TokioIo::new(upgrade.await.ok()?), Role::Server, Some(limits)).await;
    let (mut sink, mut messages) = socket.split();
    let Login { login, csrf } = parsed(timeout(LOGIN_LIMIT, messages.next()).await.ok()??.ok()?)?;
    if shared.auth.admits(&login, &csrf) != Some(true) {
        return sink.send(Message::text(r#"{"refused":true}"#)).await.ok();
    }
    let ((outbox, mut unsent), (subscribe, mut subscription)) =
        (mpsc::channel(1), watch::channel(Subscription::default()));
    let read = async {
        while let Some(Ok(message)) = messages.next().await {
            parsed(message).into_iter().for_each(|wanted| _ = subscribe.send(wanted));
        }
    };
    let write = async {
        loop {
            let text = tokio::select! { text = unsent.recv() => text, () = sleep(HEARTBEAT) => None };
            if sink.send(Message::text(text.unwrap_or("{}".into()))).await.is_err() {
                break;
            }
        }
    };
    let follow = async {
        loop {
            let wanted = subscription.borrow_and_update().clone();
            tokio::select! { _ = subscription.changed() => {}, () = send_updates(&shared, wanted, &outbox) => {} }
        }
    };
    tokio::select! { () = read => {}, () = write => {}, () = follow => {}, () = send_status(&shared, &outbox) => {} }
    Some(())
}
