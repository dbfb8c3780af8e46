//! A browser's command line and environment.

use std::path::Path;
use std::process::Command;

use firn_core::browser_options::BrowserArgument;
use firn_core::caller::Caller;
use firn_core::proxy::Proxy;
use firn_core::runtime::Defence;
use firn_core::system::System;
use firn_core::{Code, Error, Result};

/// The variable that turns the browser's sandbox off, for a container that allows none.
pub const NO_SANDBOX: &str = "FIRN_NO_SANDBOX";

/// Flags for every launch, so that a manual login and automation use the same stored cookies.
const PROFILE_FLAGS: &[&str] = &[
    "--no-first-run",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    // Keeps session cookies over a restart. The tabs it would reopen are deleted before each launch.
    "--restore-last-session",
    // A keyring that is reachable from one shell and not from another would log the profile out.
    "--password-store=basic",
    "--use-mock-keychain",
];

/// Flags for a browser that firn launches itself. A WebDriver endpoint sets up its own debugging connection.
const PIPE_FLAGS: &[&str] =
    &["--remote-debugging-pipe", "--enable-unsafe-extension-debugging", "--no-startup-window"];

const DRIVING_FLAGS: &[&str] = &[
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-breakpad",
    "--disable-field-trial-config",
    "--disable-component-extensions-with-background-pages",
    "--disable-search-engine-choice-screen",
    "--disable-hang-monitor",
    // Otherwise a screenshot's colours follow the display's profile.
    "--force-color-profile=srgb",
    // Every tab is being used, whether or not its window is in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // A page restored from this cache would bring back documents that we saw end.
    "--disable-back-forward-cache",
    // Otherwise the first input after a navigation can be dropped.
    "--allow-pre-commit-input",
    // With the first, a screenshot waits for one new frame instead of two. With the second, pages can offer tools.
    "--enable-features=CDPScreenshotNewSurface,WebMCP",
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,\
     WebUIReloadButton,Translate,OptimizationHints,MediaRouter,PaintHolding,AutofillServerCommunication,\
     RenderDocument,msForceBrowserSignIn,msEdgeUpdateLaunchServicesPreferredVersion",
];

/// Without a pointer device, headless pages would take their `(hover: none)` styles.
const HEADLESS_FLAGS: &[&str] = &[
    "--headless",
    "--mute-audio",
    // Stops toolbar animations, which are drawn even when headless. Pages still animate.
    "--animation-duration-scale=0",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/// Turns off UDP, which would bypass the filtering proxy. The headless shell knows only the second WebRTC flag.
const PROXY_FLAGS: &[&str] = &[
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
];

/// Chromium keeps a socket in the temporary folder, and aborts if that path is too long.
const TMPDIR_LIMIT: usize = 55;

/// With less room in `/dev/shm`, as in Docker's 64 MB, large pages crash.
const LEAST_SHARED_MEMORY: u64 = 2 << 30;
/// The set-user-id helpers of installed browsers, with which a downloaded one has a sandbox without user namespaces.
const SANDBOX_HELPERS: &[&str] = &["/opt/google/chrome/chrome-sandbox", "/usr/lib/chromium/chrome-sandbox"];
pub(crate) const AVOID_SHARED_MEMORY: &str = "--disable-dev-shm-usage";

/// The facts that the flags for a machine depend on.
#[derive(Clone, Copy)]
struct Machine {
    system: System,
    has_sandbox: bool,
    /// The free bytes in `/dev/shm`.
    shared_memory: u64,
}

impl Machine {
    fn flags(self) -> Vec<&'static str> {
        let own: &[&str] = match self.system {
            System::Linux if self.shared_memory < LEAST_SHARED_MEMORY => &[AVOID_SHARED_MEMORY],
            // From an administrator's terminal, Chrome and Edge would restart themselves and lose the pipe.
            System::Windows => &["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"],
            System::Linux | System::MacOs => &[],
        };
        own.iter().copied().chain((!self.has_sandbox).then_some("--no-sandbox")).collect()
    }
}

/// Why the caller's browser runs without its sandbox, if it does.
pub fn sandbox_waiver(caller: &Caller) -> Option<&'static str> {
    match caller.env.get(NO_SANDBOX).map(|value| value.trim()) {
        Some("1" | "true") => Some("FIRN_NO_SANDBOX is set"),
        _ => firn_os::system::is_root().then_some("the browser has none for root"),
    }
}

/// Whether one of the caller's environment variables chooses or configures the browser.
pub fn concerns_browser(name: &str) -> bool {
    const NAMES: &[&str] = &[
        "FIRN_BROWSER",
        NO_SANDBOX,
        "FIRN_SEARCH_URL",
        "PATH",
        "HOME",
        "USER",
        "TMPDIR",
        "TZ",
        "LANG",
        "LANGUAGE",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "XAUTHORITY",
        "DBUS_SESSION_BUS_ADDRESS",
        "LD_LIBRARY_PATH",
    ];
    // Hardly a program starts on Windows without these.
    const ON_WINDOWS: &[&str] = &[
        "SYSTEMROOT",
        "SYSTEMDRIVE",
        "WINDIR",
        "COMSPEC",
        "PATHEXT",
        "TEMP",
        "TMP",
        "USERPROFILE",
        "USERNAME",
        "APPDATA",
        "LOCALAPPDATA",
        "PROGRAMDATA",
        "PROGRAMFILES",
        "PROGRAMFILES(X86)",
        "PROGRAMW6432",
    ];
    NAMES.contains(&name)
        || (firn_os::system::IS_WINDOWS && ON_WINDOWS.contains(&name))
        || ["LC_", "XDG_", "CHROM", "FONTCONFIG_", "SSL_CERT_"].iter().any(|prefix| name.starts_with(prefix))
        || name.to_ascii_lowercase().ends_with("_proxy")
}

pub fn require_display(caller: &Caller) -> Result<()> {
    if firn_os::system::has_display(&caller.env) {
        return Ok(());
    }
    Err(Error::new(
        Code::NoDisplay,
        "there is no display to show a window on",
        "run this on a desktop, or set DISPLAY",
    ))
}

/// A browser on the profile with no debugging connection.
pub fn plain(executable: &Path, profile: &Path, caller: &Caller) -> Command {
    let mut command = Command::new(executable);
    command.env_clear().envs(&caller.env).current_dir(profile);
    if caller.env.get("TMPDIR").is_some_and(|folder| folder.len() > TMPDIR_LIMIT) {
        command.env_remove("TMPDIR");
    }
    if !firn_os::system::has_unicode_locale(&caller.env) {
        // Otherwise the browser cannot open a non-ASCII path. `LANGUAGE` preserves its language.
        let language = ["LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| caller.env.get(*name).filter(|value| !value.is_empty()));
        command.envs(language.map(|language| ("LANGUAGE", language))).env("LC_ALL", "C.UTF-8");
    }
    let mut folder = std::ffi::OsString::from("--user-data-dir=");
    folder.push(profile);
    let machine = Machine {
        system: System::OWN,
        has_sandbox: sandbox_waiver(caller).is_none(),
        shared_memory: firn_os::system::free_shared_memory(),
    };
    command.arg(folder).args(PROFILE_FLAGS).args(machine.flags());
    if !caller.env.contains_key("CHROME_DEVEL_SANDBOX") {
        let helper = SANDBOX_HELPERS.iter().find(|helper| firn_os::system::runs_as_root(helper.as_ref()));
        command.envs(helper.map(|helper| ("CHROME_DEVEL_SANDBOX", helper)));
    }
    command
}

/// The way through firn's filtering proxy.
pub(crate) struct ProxyRoute {
    pub url: String,
    pub has_rules: bool,
    /// The fingerprint of the key that the proxy shows for a server that it has verified itself.
    pub trusted_key: Option<String>,
}

/// firn's own switches and then the user's. The browser heeds only the last of a name, so lists are joined.
fn with_arguments(own: impl Iterator<Item = String>, added: &[BrowserArgument]) -> Vec<String> {
    let mut all = Vec::from_iter(own);
    for argument in added.iter().map(BrowserArgument::as_str) {
        let list = ["--enable-features=", "--disable-features=", "--blink-settings="]
            .into_iter()
            .find(|name| argument.starts_with(name));
        match list.and_then(|name| {
            Some((all.iter_mut().find(|own| own.starts_with(name))?, &argument[name.len()..]))
        }) {
            Some((own, more)) => *own += &format!(",{more}"),
            None => all.push(argument.to_owned()),
        }
    }
    all
}

pub(crate) fn driven(
    executable: &Path,
    profile: &Path,
    caller: &Caller,
    proxy: Option<&Proxy>,
    filter: Option<ProxyRoute>,
) -> Command {
    let (mut command, options) = (plain(executable, profile, caller), &caller.browser_options);
    command.args(if filter.as_ref().is_some_and(|filter| filter.has_rules) { PROXY_FLAGS } else { &[] });
    let trusted_key = filter.as_ref().and_then(|filter| filter.trusted_key.as_ref());
    command.args(trusted_key.map(|key| format!("--ignore-certificate-errors-spki-list={key}")));
    command.args(Defence::Certificate.argument().filter(|_| options.accepts_any_certificate));
    let is_proxied =
        filter.map(|filter| Proxy { server: filter.url, credentials: None, bypass: String::new() });
    if let Some(Proxy { server, bypass, .. }) = is_proxied.as_ref().or(proxy) {
        // Without `<-loopback>`, requests to this machine would bypass the proxy.
        command
            .arg(format!("--proxy-server={server}"))
            .arg(format!("--proxy-bypass-list=<-loopback>,{bypass}"));
    }
    command.args(caller.source.relaxed().iter().filter_map(|defence| defence.argument()));
    command
        .args(PIPE_FLAGS)
        .args(with_arguments(driving_flags(caller.headful).map(ToString::to_string), &options.arguments));
    if cfg!(target_os = "linux") && !caller.headful {
        command.envs(path_without_applications(profile, caller).map(|path| ("PATH", path)));
    }
    command
}

/// On Linux the browser asks `xdg-settings` whether it handles a link's scheme itself, and drops the link if so. This
/// `PATH` makes the answer yes, so a headless browser neither starts another application nor prompts for one.
fn path_without_applications(profile: &Path, caller: &Caller) -> Option<std::ffi::OsString> {
    const SCRIPT: &[u8] = b"#!/bin/sh\necho yes\n";
    let folder = profile.join("firn-bin");
    let script = folder.join("xdg-settings");
    if !std::fs::read(&script).is_ok_and(|content| content == SCRIPT) {
        firn_os::files::write_program(&script, SCRIPT).ok()?;
    }
    let others = caller.env.get("PATH").map_or("/usr/bin:/bin", String::as_str);
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(others))).ok()
}

pub(crate) fn driving_flags(headful: bool) -> impl Iterator<Item = &'static &'static str> {
    DRIVING_FLAGS.iter().chain(if headful { &[][..] } else { HEADLESS_FLAGS })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_gets_its_own_flags() {
        let flags =
            |system, shared_memory| Machine { system, has_sandbox: true, shared_memory }.flags().join(" ");
        assert_eq!(
            System::ALL.map(|system| flags(system, 64 << 20)),
            ["--disable-dev-shm-usage", "", "--do-not-de-elevate --edge-skip-compat-layer-relaunch"]
        );
        assert_eq!(flags(System::Linux, 8 << 30), "");
    }
}
