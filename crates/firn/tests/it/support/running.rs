//! Browsers and servers that firn does not start.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use firn_os::tree::ProcessTree;
use serde_json::{Value, json};

use super::{Firn, PATIENCE, eventually, reference};

/// Any status is an answer.
pub fn ask(method: &str, url: &str) -> Option<Value> {
    let agent = firn_os::http::direct(PATIENCE);
    let answer = if method == "PUT" { agent.put(url).send_empty() } else { agent.get(url).call() };
    Some(serde_json::from_reader(answer.ok()?.into_body().into_reader()).unwrap_or_default())
}

/// Dropping it kills all that it started.
pub struct Server {
    pub url: String,
    _process: ProcessTree,
}

impl Server {
    pub fn start(command: &mut Command, port: u16) -> Self {
        let process = ProcessTree::spawn(command.stdout(Stdio::null()).stderr(Stdio::null()));
        let process = process.expect("the tests need this program: run them with cargo xtask test");
        eventually("the server's port", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());
        Self { url: format!("http://127.0.0.1:{port}"), _process: process }
    }
}

/// Someone's own browser, with its debugging port open.
pub struct Chrome {
    pub url: String,
    pub ws: String,
    pub profile: PathBuf,
    process: Option<ProcessTree>,
    /// Its user, who has a firn of their own to do what a hand would. Its folder is the browser's home.
    pub user: Firn,
}

impl Chrome {
    pub fn start(flags: &[String]) -> Self {
        Self::start_for(Firn::new(), flags)
    }

    /// Headless, unless the user has a display.
    pub fn start_for(mut user: Firn, flags: &[String]) -> Self {
        let profile = user.folder().join("profile");
        let mut command = user.program(user.browser().to_str().unwrap());
        let has_display = command.get_envs().any(|(name, _)| name == "DISPLAY");
        command
            .args((!has_display).then_some("--headless"))
            .args(firn_os::system::is_root().then_some("--no-sandbox"));
        command.args([
            "--remote-debugging-port=0",
            "--no-first-run",
            "--password-store=basic",
            "--window-size=1280,860",
            "--disable-field-trial-config",
            "--disable-component-extensions-with-background-pages",
        ]);
        // Recent builds of Chrome otherwise ignore --load-extension. The others are only slow to start.
        command.arg("--disable-features=DisableLoadExtensionCommandLineSwitch,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton");
        command.arg(format!("--user-data-dir={}", profile.display())).args(flags).arg("about:blank");
        let process = ProcessTree::spawn(command.stdout(Stdio::null()).stderr(Stdio::null())).ok();
        let address = eventually("the debugging port", || {
            let text = std::fs::read_to_string(profile.join("DevToolsActivePort")).ok()?;
            text.split_once('\n').map(|(port, path)| (format!("127.0.0.1:{port}"), path.to_owned()))
        });
        let (url, ws) = (format!("http://{}", address.0), format!("ws://{}{}", address.0, address.1));
        user.set_env("FIRN_BROWSER_URL", &url);
        Self { url, ws, profile, process, user }
    }

    /// With firn's extension loaded, and its popup's page as the user's current tab. Also returns the code.
    pub fn with_extension(firn: &Firn) -> (Self, String) {
        let installed = firn.data("install chrome");
        let chrome = Self::start(&[format!("--load-extension={}", installed["files"][0].as_str().unwrap())]);
        let origin = firn_daemon::relay::ORIGIN;
        eventually("the extension's worker", || {
            ask("GET", &format!("{}/json/list", chrome.url)).filter(|all| all.to_string().contains(origin))
        });
        chrome.open(&format!("{origin}/popup.html"));
        let listed = chrome.user.until("tabs", "popup.html");
        let popup = listed.lines().find(|line| line.contains("popup.html")).unwrap();
        chrome.user.ok(&format!("switch-tab {}", popup.split(' ').next().unwrap()));
        chrome.user.until("text", "Not paired");
        (chrome, installed["code"].as_str().unwrap().to_owned())
    }

    pub fn enter_code(&self, code: &str) {
        self.user.ok(&format!("fill css=input '{code}'"));
        self.press("Pair");
    }

    pub fn press(&self, button: &str) {
        let name = format!("button \"{button}\"");
        self.user
            .ok(&format!("click {} --timeout 60s", reference(&self.user.until("snapshot", &name), &name)));
    }

    pub fn paired_with(firn: &Firn) -> Self {
        let (chrome, code) = Self::with_extension(firn);
        chrome.enter_code(&code);
        firn.until("status", "backend everyday");
        chrome
    }

    /// As its user would.
    pub fn open(&self, url: &str) {
        assert!(ask("PUT", &format!("{}/json/new?{url}", self.url)).unwrap()["id"].is_string());
    }

    /// The URL of each tab, and whether a client is attached to it.
    pub fn tabs(&self) -> Vec<(String, bool)> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let reply = tokio::task::LocalSet::new().block_on(&runtime, async {
            let socket = firn_chromium::Dialer::default().open(&self.ws.parse().unwrap()).await.unwrap();
            let (connection, carrier) = socket.into_connection();
            tokio::task::spawn_local(carrier.run(|_, _| ()));
            connection
                .session("")
                .relay("Target.getTargets", json!({"filter": [{"type": "page"}]}))
                .await
                .unwrap()
        });
        let describe = |tab: &Value| (tab["url"].as_str().unwrap().to_owned(), tab["attached"] == true);
        reply["targetInfos"].as_array().unwrap().iter().map(describe).collect()
    }

    pub fn has_tab(&self, part: &str) -> bool {
        self.tabs().iter().any(|(url, _)| url.contains(part))
    }

    #[cfg(unix)]
    pub fn pid(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    pub fn kill(&mut self) {
        self.process.take();
    }
}
