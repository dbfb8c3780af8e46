//! A session on a WebDriver endpoint. WebDriver only starts and ends the browser, which is driven over CDP.

use std::cell::Cell;
use std::time::Duration;

use firn_chromium::{Dialer, EndpointError, Socket};
use firn_core::address::is_local;
use firn_core::duration::Span;
use firn_core::remote::{Grid, Slots, place_of};
use firn_core::text::count;
use firn_core::{Code, Error, Hint, Result};
use serde_json::{Value, json};
use tokio::task::spawn_local;
use tokio::time::timeout;
use url::Url;

use super::command_line::{AVOID_SHARED_MEMORY, driving_flags};
use super::endpoint;
use super::endpoint::{endpoint_error, within};

/// A Grid serves a queued request even when nobody waits for it any more, so its answer is awaited this much longer.
const QUEUE_LIMIT: Duration = Duration::from_secs(600);
const ANSWER_LIMIT: Duration = Duration::from_secs(10);

thread_local! {
    static UNSETTLED: Cell<usize> = const { Cell::new(0) };
}

/// Exists while a Grid session is being created or deleted.
pub(crate) struct Unsettled(());

impl Unsettled {
    pub fn begin() -> Self {
        UNSETTLED.set(UNSETTLED.get() + 1);
        Self(())
    }
}

impl Drop for Unsettled {
    fn drop(&mut self) {
        UNSETTLED.set(UNSETTLED.get() - 1);
    }
}

/// Whether this process could end without leaking a Grid session.
pub fn is_settled() -> bool {
    UNSETTLED.get() == 0
}

/// A WebDriver session. Dropping it deletes the session, which frees its Grid slot.
pub(crate) struct GridSession {
    pub url: Url,
    /// `None` once freed.
    dialer: Option<Dialer>,
    capabilities: Value,
}

/// Objects are joined member by member, and lists end to end.
fn merge(ours: &mut Value, theirs: &Value) {
    match (ours, theirs) {
        (Value::Object(ours), Value::Object(theirs)) => {
            theirs.iter().for_each(|(name, value)| merge(ours.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(ours), Value::Array(theirs)) => ours.extend_from_slice(theirs),
        (ours, theirs) => *ours = theirs.clone(),
    }
}

fn request(grid: &Grid, headful: bool) -> Value {
    let is_edge = grid.browser_name().to_lowercase().contains("edge");
    let mut wanted = json!({
        "browserName": "chrome",
        // Otherwise the driver would answer the page's dialogs.
        "unhandledPromptBehavior": "ignore",
        if is_edge { "ms:edgeOptions" } else { "goog:chromeOptions" }: {
            // A node is often a container with a small /dev/shm.
    "args": driving_flags(headful).chain([&AVOID_SHARED_MEMORY]).collect::<Vec<_>>(),
            // A popup that a user's browser would block is blocked here too.
            "excludeSwitches": ["disable-popup-blocking"],
        },
    });
    merge(&mut wanted, &grid.capabilities.clone().into());
    json!({"capabilities": {"alwaysMatch": wanted}})
}

async fn slots(grid: &Grid, dialer: &Dialer) -> Option<Slots> {
    grid.slots(&dialer.ask("GET", &grid.url_of("status").ok()?, None, ANSWER_LIMIT).await.ok()?)
}

/// Why the Grid gave no browser, if its slots tell.
async fn shortage(grid: &Grid, dialer: &Dialer) -> Option<Error> {
    let (place, name) = (place_of(&grid.url), grid.browser_name());
    let (cause, hint) = match slots(grid, dialer).await? {
        Slots { fitting: 0, .. } => (format!("has no node that offers {name}"), Hint::StartGridNode),
        Slots { fitting, free: 0 } => {
            (format!("is full: {} for {name}, none free", count(fitting, "slot")), Hint::WaitForGrid)
        }
        _ => return None,
    };
    Some(Error::new(Code::GridFull, format!("the Grid at {place} {cause}"), hint))
}

pub(crate) async fn no_slot(grid: &Grid, dialer: &Dialer) -> Error {
    shortage(grid, dialer).await.unwrap_or_else(|| {
        Error::new(
            Code::GridFull,
            format!(
                "{} gave no browser in {}",
                place_of(&grid.url),
                Span(Duration::from_millis(grid.timeout_ms))
            ),
            Hint::CheckGridNodes,
        )
    })
}

impl GridSession {
    pub async fn take(grid: &Grid, dialer: Dialer, headful: bool) -> Result<Self> {
        let (url, request) = (grid.url_of("session")?, request(grid, headful));
        let limit = QUEUE_LIMIT + Duration::from_millis(grid.timeout_ms);
        let mut answer = match timeout(limit, dialer.ask("POST", &url, Some(&request), limit * 2)).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(fault @ EndpointError::Answered(500.., _))) => {
                let refusal = endpoint_error(&url, fault).with_hint(Hint::CheckGridRequest);
                return Err(shortage(grid, &dialer).await.unwrap_or(refusal));
            }
            Ok(Err(fault)) => return Err(endpoint_error(&url, fault)),
            Err(_) => return Err(no_slot(grid, &dialer).await),
        };
        let id = answer["value"]["sessionId"].as_str().ok_or_else(|| {
            let message = format!("{} is no WebDriver endpoint", place_of(&grid.url));
            Error::new(Code::EndpointRefused, message, "give the URL of a Selenium Grid or a chromedriver")
        })?;
        let url = grid.url_of(&format!("session/{id}"))?;
        Ok(Self { url, dialer: Some(dialer), capabilities: answer["value"]["capabilities"].take() })
    }

    /// A folder on the browser's machine that is deleted with the session.
    pub fn scratch(&self) -> Option<String> {
        let profile =
            ["chrome", "msedge"].iter().find_map(|name| self.capabilities[name]["userDataDir"].as_str())?;
        Some(format!("{profile}{}firn-downloads", if profile.starts_with('/') { '/' } else { '\\' }))
    }

    pub async fn connect(&self) -> Result<Socket> {
        let (given, dialer) = (&self.capabilities, self.dialer.clone().unwrap_or_default());
        if let Some(named) = given["se:cdp"].as_str().and_then(|named| Url::parse(named).ok()) {
            // A node in a container names an address that only its hub can reach. The hub relays the same path.
            let mut relayed = self.url.clone();
            relayed.set_path(&format!("{}/se/cdp", self.url.path()));
            _ = relayed.set_scheme(if self.url.scheme() == "https" { "wss" } else { "ws" });
            return match endpoint::open(dialer.clone(), relayed).await {
                Ok(socket) => Ok(socket),
                Err(_) if is_local(&named) && is_local(&self.url) => endpoint::open(dialer, named).await,
                Err(_) => endpoint::open(dialer, endpoint::as_seen_from(&self.url, named)).await,
            };
        }
        let address = ["goog:chromeOptions", "ms:edgeOptions"]
            .iter()
            .find_map(|name| given[name]["debuggerAddress"].as_str());
        let Some(mut address) = address.and_then(|address| Url::parse(&format!("http://{address}")).ok())
        else {
            return Err(Error::new(
                Code::Unsupported,
                format!(
                    "the browser from {} offers neither se:cdp nor a debugger address",
                    place_of(self.url.as_str())
                ),
                "ask for Chrome, Chromium or Edge, on a Grid that allows the DevTools protocol",
            ));
        };
        if is_local(&address) {
            _ = address.set_host(self.url.host_str());
        }
        endpoint::open(dialer, address).await.map_err(|error| {
            error
                .within("the browser's debugger address")
                .with_hint("put Selenium Grid before the driver, which relays it")
        })
    }

    /// Keeps the session alive: a Grid ends one that gets no WebDriver command for a while.
    pub fn keep(&self) {
        let (dialer, mut url) = (self.dialer.clone().unwrap_or_default(), self.url.clone());
        url.set_path(&format!("{}/timeouts", url.path()));
        spawn_local(async move { dialer.ask("GET", &url, None, ANSWER_LIMIT).await });
    }

    pub async fn free(mut self) {
        if let Some(freeing) = self.begin_freeing() {
            _ = freeing.await;
        }
    }

    fn begin_freeing(&mut self) -> Option<tokio::task::JoinHandle<()>> {
        let (dialer, url, unsettled) = (self.dialer.take()?, self.url.clone(), Unsettled::begin());
        Some(spawn_local(async move {
            if let Err(error) =
                within(ANSWER_LIMIT, &url, dialer.ask("DELETE", &url, None, ANSWER_LIMIT)).await
            {
                tracing::warn!(%error, "a Grid's slot was not freed");
            }
            drop(unsettled);
        }))
    }
}

impl Drop for GridSession {
    fn drop(&mut self) {
        self.begin_freeing();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capabilities_add_to_ours_and_replace_only_what_they_name() {
        let theirs =
            r#"{"platformName": "linux", "goog:chromeOptions": {"args": ["--lang=nb"], "binary": "/b"}}"#;
        let request = request(&Grid::new("http://hub", Some(theirs), 0).unwrap(), false);
        let wanted = &request["capabilities"]["alwaysMatch"];
        let arguments = wanted["goog:chromeOptions"]["args"].as_array().unwrap();
        assert!(arguments.contains(&json!("--headless")) && arguments.ends_with(&[json!("--lang=nb")]));
        assert_eq!(
            [&wanted["browserName"], &wanted["platformName"], &wanted["goog:chromeOptions"]["binary"]],
            ["chrome", "linux", "/b"]
        );
    }
}
