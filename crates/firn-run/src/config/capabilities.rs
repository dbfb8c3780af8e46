//! What a config asks of the browser, as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use firn_protocol::{kinds, objects};
use serde_json::Value;

use super::Texts;

objects! {
    #[derive(Default)]
    struct Capabilities {
        #[serde(default)]
        pub permissions: Permissions,
        #[serde(default)]
        pub requests: Vec<Request>,
    }

    /// For version 1. Version 2 has requests instead, and allows only the defaults here.
    #[derive(Default)]
    struct Permissions {
        /// First take back what was granted before.
        #[serde(default)]
        pub clear: bool,
        #[serde(default)]
        pub entries: Vec<PermissionEntry>,
    }

    struct PermissionEntry {
        pub origin: String,
        pub permissions: Texts,
    }

    struct SocketReply {
        /// A part of the page's message.
        pub when: String,
        pub send: String,
    }
}

kinds! {
    Request by "type", CommonToRequests {
        /// Go on without it if the runtime cannot give it.
        allow_degraded: Option<bool>,
    }
    Permission {
        origin: String,
        /// Such as geolocation, notifications or clipboard-read.
        permissions: Texts,
        /// Refuse them instead of granting them.
        #[serde(default)]
        deny: bool,
    }
    Device {
        /// Such as iphone-15 or pixel-7.
        name: Option<String>,
        /// Such as 1280x720.
        viewport: Option<String>,
        locale: Option<String>,
        timezone: Option<String>,
        /// LATITUDE,LONGITUDE.
        geolocation: Option<String>,
        /// light or dark.
        color_scheme: Option<String>,
        /// Only for these tests.
        tests: Option<Vec<String>>,
    }
    /// Mocks, blocks or delays the requests that fit.
    Http {
        /// A path or URL, where * is any text.
        url: String,
        method: Option<String>,
        /// Only the first so many in each test.
        times: Option<u32>,
        delay_ms: Option<u64>,
        #[serde(default)]
        block: bool,
        status: Option<u16>,
        #[serde(default)]
        headers: BTreeMap<String, String>,
        /// Text is sent as it is, and anything else as JSON.
        body: Option<Value>,
        body_file: Option<PathBuf>,
        /// Only for these tests.
        tests: Option<Vec<String>>,
    }
    /// Plays the server of the WebSockets that fit, or blocks them. With only a delay, they reach the real server.
    Websocket {
        url: String,
        delay_ms: Option<u64>,
        #[serde(default)]
        block: bool,
        /// What to send as soon as one is open.
        send: Option<Texts>,
        #[serde(default)]
        replies: Vec<SocketReply>,
        /// Only for these tests.
        tests: Option<Vec<String>>,
    }
    /// Answers requests from a HAR file, by method, URL and body. On this machine any port fits.
    Har {
        file: PathBuf,
        /// Only the requests that fit this path or URL, where * is any text.
        url: Option<String>,
        /// Send a request that the file lacks to its server, instead of failing it.
        #[serde(default)]
        pass: bool,
        /// Only for these tests.
        tests: Option<Vec<String>>,
    }
    /// Runs a script of the project in each document, before the page's own. The evidence cites its SHA-256.
    InitScript {
        file: PathBuf,
        /// Only for these tests.
        tests: Option<Vec<String>>,
    }
    /// Every extension in browser.extensions is loaded. This only lets one be left out, with allowDegraded.
    Extension { name: String, }
}
