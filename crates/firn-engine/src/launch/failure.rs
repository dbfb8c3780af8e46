//! What to say when a browser will not start.

use std::path::Path;

use firn_core::detail::ENTERPRISE_POLICY;
use firn_core::text::{quote, shorten};
use firn_core::{Code, Error, Hint};

use super::discover::is_snap;

const POLICY_SIGN: &str = "disallowed by";

/// Texts to look for in the error output of a failed launch, and the remedy for each.
const REMEDIES: &[(&str, Hint)] = &[
    ("error while loading shared libraries", Hint::InstallLibraries),
    ("without --no-sandbox", Hint::AvoidRoot),
    ("usable sandbox", Hint::AllowSandbox),
    ("SUID sandbox helper", Hint::AllowSandbox),
    ("move to new namespace", Hint::AllowSandbox),
    (POLICY_SIGN, Hint::AskAdministrator),
    ("Missing X server", Hint::SetDisplay),
    ("Wayland display", Hint::SetDisplay),
    ("ProcessSingleton", Hint::CloseOtherBrowser),
];

/// The error for a failed launch, with the browser's own message and a remedy.
pub fn failure(executable: &Path, said: &str) -> Error {
    let is_noise =
        |line: &&str| line.trim().is_empty() || line.contains("dbus") || line.trim_start().starts_with('#');
    // Chromium starts each line with its process id, the time and a source file.
    let lines = said.lines().filter(|line| !is_noise(line));
    let lines: Vec<_> =
        lines.map(|line| line.split_once("] ").map_or(line, |(_, text)| text).trim()).collect();
    let remedy = REMEDIES.iter().find(|(sign, _)| said.contains(sign));
    let hint = match remedy.map(|(_, hint)| hint.clone()) {
        None | Some(Hint::CloseOtherBrowser) if is_snap(executable) => Hint::AvoidSnap,
        // Nothing that is installed in a container lifts its own limits.
        Some(Hint::AllowSandbox) if firn_os::system::is_in_container() => Hint::AllowSandboxByHand,
        known => known.unwrap_or(Hint::RepairBrowser),
    };
    let first = remedy.and_then(|(sign, _)| lines.iter().position(|line| line.contains(sign)));
    let words = lines[first.unwrap_or(lines.len().saturating_sub(3))..].join(" ");
    let cause = if words.is_empty() { "it said nothing".to_owned() } else { quote(&shorten(&words, 600)) };
    let error =
        Error::new(Code::LaunchFailed, format!("{} did not start: {cause}", executable.display()), hint);
    if said.contains(POLICY_SIGN) { error.with(ENTERPRISE_POLICY, true) } else { error }
}
