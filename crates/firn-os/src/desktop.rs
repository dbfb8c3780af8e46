//! A notification or a link on the user's desktop.

use std::process::Command;

/// The variables by which a program finds the desktop.
pub const VARIABLES: &[&str] =
    &["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];

const APPLE_SCRIPT: &str =
    "on run texts\ndisplay notification (item 2 of texts) with title (item 1 of texts)\nend run";
/// A toast needs a registered sender, which PowerShell is.
const POWERSHELL_SCRIPT: &str = r"$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $toasts::GetTemplateContent('ToastText02')
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:FIRN_TITLE
$lines.Item(1).InnerText = $env:FIRN_BODY
$toasts::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe').Show($toast)";

/// The program that shows it. The texts reach that as data, and never as a part of a script.
pub fn notification(title: &str, body: &str) -> Command {
    // A notification server reads markup in the body, and notify-send reads backslashes.
    let escaped = firn_core::text::markup(body).replace('\\', "\\\\");
    let (program, arguments) = if cfg!(target_os = "macos") {
        ("osascript", vec!["-e", APPLE_SCRIPT, "--", title, body])
    } else if cfg!(windows) {
        ("powershell.exe", vec!["-NoProfile", "-NonInteractive", "-Command", POWERSHELL_SCRIPT])
    } else {
        ("notify-send", vec!["--app-name=firn", "--", title, &escaped])
    };
    let mut command = Command::new(program);
    command.args(arguments).env("FIRN_TITLE", title).env("FIRN_BODY", body);
    command
}

/// The name of the program that shows notifications, if that program is not on `PATH`.
pub fn missing_notifier() -> Option<String> {
    let (command, folders) = (notification("", ""), std::env::var_os("PATH").unwrap_or_default());
    let name = command.get_program();
    let found =
        std::env::split_paths(&folders).find_map(|folder| crate::files::program_at(folder.join(name)));
    found.is_none().then(|| name.display().to_string())
}

/// The program that opens the URL in the user's default browser.
pub fn opener(url: &str) -> Command {
    let [program, arguments @ ..] = crate::platform::system::OPENER else {
        unreachable!("it names a program")
    };
    let mut command = Command::new(program);
    command.args(arguments).arg(url);
    command
}
