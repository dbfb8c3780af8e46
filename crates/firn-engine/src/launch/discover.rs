//! Finding a browser to run, and telling which runtime it is.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use firn_core::caller::Caller;
use firn_core::home::Home;
use firn_core::runtime::{Runtime, major_version};
use firn_core::system::System;
use firn_core::{Code, Error, Hint, Result};
use firn_os::files::{is_executable, program_at};
use firn_os::stored;
use firn_os::system::IS_WINDOWS;
use firn_os::tree::ProcessTree;

use super::failure;

const VERSION_LIMIT: Duration = Duration::from_secs(20);

/// Names to look for on `PATH`, then the usual places.
fn places(runtime: Runtime) -> (&'static [&'static str], &'static [&'static str]) {
    match runtime {
        Runtime::Chromium => (
            &["chromium", "chromium-browser"],
            &[
                "/usr/bin/chromium",
                "/usr/bin/chromium-browser",
                "/snap/bin/chromium",
                "/Applications/Chromium.app/Contents/MacOS/Chromium",
            ],
        ),
        Runtime::Chrome => (
            &["google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "microsoft-edge-stable"],
            &[
                "/opt/google/chrome/chrome",
                "/opt/microsoft/msedge/msedge",
                "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
                "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
            ],
        ),
        Runtime::HeadlessShell => {
            (&["chromium-headless-shell", "chrome-headless-shell", "headless_shell"], &[])
        }
    }
}

/// Windows has a browser in the user's own folder or in one of the machine's, and not on `PATH`.
fn on_windows(caller: &Caller, product: &str) -> Option<PathBuf> {
    let program = if product.ends_with("Edge") { "msedge" } else { "chrome" };
    let mut roots =
        ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"].iter().filter_map(|name| caller.env.get(*name));
    roots.find_map(|root| program_at(Path::new(root).join(product).join("Application").join(program)))
}

fn windows_products(runtime: Runtime) -> &'static [&'static str] {
    match runtime {
        Runtime::Chromium => &["Chromium"],
        Runtime::Chrome => &["Google/Chrome", "Microsoft/Edge"],
        Runtime::HeadlessShell => &[],
    }
}

/// The executable's place in a Chrome for Testing archive.
const IN_ARCHIVE: &[&str] =
    &["chrome", "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing"];

pub fn on_path(caller: &Caller, name: &str) -> Option<PathBuf> {
    let mut folders = std::env::split_paths(caller.env.get("PATH")?).filter(|folder| folder.is_absolute());
    folders.find_map(|folder| program_at(folder.join(name)))
}

/// A release channel's executable, or its usual name if it is not installed. `None` for `stable`: any will do.
pub fn of_channel(caller: &Caller, channel: &str) -> Option<PathBuf> {
    let (program, application) = match channel {
        "stable" => return None,
        "chrome" => ("google-chrome", "Google Chrome"),
        "beta" => ("google-chrome-beta", "Google Chrome Beta"),
        "dev" => ("google-chrome-unstable", "Google Chrome Dev"),
        "canary" => ("google-chrome-canary", "Google Chrome Canary"),
        "msedge" => ("microsoft-edge", "Microsoft Edge"),
        path => return Some(path.into()),
    };
    let on_macos =
        with_twin(caller, &format!("/Applications/{application}.app/Contents/MacOS/{application}"));
    let product = application.replacen(' ', "/", 1).replace("Canary", "SxS");
    let found = on_path(caller, program)
        .or_else(|| on_macos.into_iter().find_map(program_at))
        .or_else(|| on_windows(caller, &product));
    Some(found.unwrap_or(program.into()))
}

/// The folder in which a release channel of Chrome keeps its user's profile.
pub fn everyday_profile(channel: &str) -> Option<PathBuf> {
    let [linux, macos, windows] = match channel {
        "stable" | "chrome" => ["google-chrome", "Google/Chrome", "Google/Chrome"],
        "beta" => ["google-chrome-beta", "Google/Chrome Beta", "Google/Chrome Beta"],
        "dev" => ["google-chrome-unstable", "Google/Chrome Dev", "Google/Chrome Dev"],
        "canary" => ["google-chrome-canary", "Google/Chrome Canary", "Google/Chrome SxS"],
        "msedge" => ["microsoft-edge", "Microsoft Edge", "Microsoft/Edge"],
        _ => return None,
    };
    Some(match System::OWN {
        System::Windows => dirs::data_local_dir()?.join(windows).join("User Data"),
        System::MacOs => dirs::config_dir()?.join(macos),
        System::Linux => dirs::config_dir()?.join(linux),
    })
}

/// The browser that the caller asked for by `FIRN_BROWSER`, if any.
pub fn chosen(caller: &Caller) -> Result<Option<PathBuf>> {
    let Some(choice) = caller.env.get("FIRN_BROWSER").filter(|choice| !choice.is_empty()) else {
        return Ok(None);
    };
    let path = if choice.contains(std::path::is_separator) {
        program_at(caller.folder.join(choice))
    } else {
        on_path(caller, choice)
    };
    path.map(Some).ok_or_else(|| {
        Error::new(
            Code::BrowserNotFound,
            format!("FIRN_BROWSER is {choice}, which is not an executable file"),
            "correct it, or unset it to let firn find a browser",
        )
    })
}

/// The browser that `firn setup` unpacked into `folder`.
pub fn unpacked_in(folder: &Path) -> Option<PathBuf> {
    let builds = std::fs::read_dir(folder).ok()?.flatten();
    builds.flat_map(|build| IN_ARCHIVE.iter().map(move |file| build.path().join(file))).find_map(program_at)
}

/// Whether it is a snap, or the script with which Ubuntu's package starts one.
pub fn is_snap(executable: &Path) -> bool {
    let mut start = Vec::new();
    _ = std::fs::File::open(executable).and_then(|file| file.take(8192).read_to_end(&mut start));
    executable.starts_with("/snap")
        || (start.starts_with(b"#!") && String::from_utf8_lossy(&start).contains("/snap/bin/"))
}

/// The browser that `firn setup` has found to work, where the first that is installed does not.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Proven {
    executable: Option<PathBuf>,
}

/// Makes this the first browser that is found from now on. `None` goes back to the usual order.
pub fn prefer(home: &Home, executable: Option<&Path>) -> Result<()> {
    match executable {
        Some(_) => stored::write(
            home,
            &home.proven_browser(),
            &Proven { executable: executable.map(Path::to_owned) },
        ),
        None => Ok(_ = std::fs::remove_file(home.proven_browser())),
    }
}

/// Every installed browser of these runtimes: the one from `firn setup`, those on `PATH`, the others, and then snaps.
fn installed(caller: &Caller, home: &Home, runtimes: &[Runtime]) -> Vec<PathBuf> {
    let proven = stored::read::<Proven>(&home.proven_browser()).unwrap_or_default().executable;
    let own = runtimes.contains(&Runtime::Chromium).then(|| unpacked_in(&home.browsers())).flatten();
    let named =
        runtimes.iter().flat_map(|runtime| places(*runtime).0).filter_map(|name| on_path(caller, name));
    let usual =
        runtimes.iter().flat_map(|runtime| places(*runtime).1).flat_map(|place| with_twin(caller, place));
    let products = runtimes.iter().flat_map(|runtime| windows_products(*runtime));
    let others = own
        .into_iter()
        .chain(named)
        .chain(usual)
        .chain(products.filter_map(|product| on_windows(caller, product)));
    let (snaps, others): (Vec<_>, Vec<_>) = others.partition(|path| is_snap(path));
    proven.into_iter().chain(others).chain(snaps).filter(|path| is_executable(path)).collect()
}

/// The place, and its twin in the home folder: on macOS, a user who is no administrator installs there.
fn with_twin(caller: &Caller, place: &str) -> Vec<PathBuf> {
    let home = caller.env.get("HOME").filter(|_| place.starts_with("/Applications/"));
    [place.into()].into_iter().chain(home.map(|home| format!("{home}{place}").into())).collect()
}

/// The caller's choice, or else every full browser that is installed, the best first.
pub fn candidates(caller: &Caller, home: &Home) -> Result<Vec<PathBuf>> {
    let mut seen = std::collections::HashSet::new();
    let mut all = chosen(caller)?
        .map_or_else(|| installed(caller, home, &[Runtime::Chromium, Runtime::Chrome]), |one| vec![one]);
    all.retain(|path| seen.insert(std::fs::canonicalize(path).ok()));
    Ok(all)
}

pub fn find(caller: &Caller, home: &Home) -> Result<PathBuf> {
    candidates(caller, home)?.into_iter().next().ok_or_else(|| {
        Error::new(Code::BrowserNotFound, "no Chromium, Chrome or Edge was found", Hint::InstallBrowser)
    })
}

/// A browser of this runtime and no other.
pub fn find_runtime(caller: &Caller, home: &Home, runtime: Runtime) -> Result<PathBuf> {
    let mut candidates = chosen(caller)?.into_iter().chain(installed(caller, home, &[runtime]));
    candidates.find(|path| runtime_of(path) == runtime).ok_or_else(|| {
        let remedy = match runtime {
            Runtime::Chromium => Hint::Setup,
            Runtime::Chrome => "install Google Chrome or Microsoft Edge".into(),
            Runtime::HeadlessShell => "install chromium-headless-shell or chrome-headless-shell".into(),
        };
        Error::new(
            Code::BrowserNotFound,
            format!("the runtime {runtime} was not found"),
            format!("{remedy}, or choose another runtime"),
        )
    })
}

/// Tells the runtime from the executable's name if possible, and otherwise from the brand that it reports.
pub fn runtime_of(executable: &Path) -> Runtime {
    let real = std::fs::canonicalize(executable).unwrap_or(executable.to_owned());
    let name = real.file_name().unwrap_or_default().to_string_lossy().to_lowercase().replace('_', "-");
    let is_branded = |text: &str| {
        ["google chrome", "google-chrome", "edge"].iter().any(|brand| text.contains(brand))
            && !text.contains("for testing")
    };
    match name {
        name if name.contains("headless-shell") => Runtime::HeadlessShell,
        name if name.contains("chromium") => Runtime::Chromium,
        name if is_branded(&name) => Runtime::Chrome,
        _ if Build::of(executable).is_ok_and(|build| is_branded(&build.brand.to_lowercase())) => {
            Runtime::Chrome
        }
        _ => Runtime::Chromium,
    }
}

/// A browser's brand and version, such as `Chromium 156.0.8078.73`.
#[derive(Clone, Debug, PartialEq)]
pub struct Build {
    pub brand: String,
    pub version: String,
}

impl Build {
    /// Runs `--version`, which blocks for a moment.
    pub fn of(executable: &Path) -> Result<Self> {
        if IS_WINDOWS {
            return Self::by_its_files(executable)
                .ok_or_else(|| failure(executable, "nothing beside it tells its version"));
        }
        let said = ask_version(executable).map_err(|cause| failure(executable, &cause.to_string()))?;
        let build_in = |line: &str| {
            let words: Vec<_> = line.split_whitespace().collect();
            let at = words.iter().position(|word| word.contains('.') && major_version(word).is_some())?;
            Some(Self { brand: words[..at].join(" "), version: words[at].to_owned() })
        };
        said[0].lines().find_map(build_in).ok_or_else(|| failure(executable, &said[1]))
    }

    /// On Windows `--version` would open a window, so the version is read from a file name beside the program.
    fn by_its_files(executable: &Path) -> Option<Self> {
        let numbers = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let parts: Option<Vec<u32>> =
                name.trim_end_matches(".manifest").split('.').map(|part| part.parse().ok()).collect();
            parts.filter(|parts| parts.len() == 4)
        };
        let newest = std::fs::read_dir(executable.parent()?).ok()?.flatten().filter_map(numbers).max()?;
        let path = executable.to_string_lossy().to_lowercase().replace('\\', "/");
        let brands = [
            ("/google/chrome", "Google Chrome"),
            ("/msedge", "Microsoft Edge"),
            ("/chrome-win64/", "Google Chrome for Testing"),
        ];
        let brand =
            brands.iter().find(|(sign, _)| path.contains(sign)).map_or("Chromium", |(_, brand)| brand);
        Some(Self {
            brand: brand.into(),
            version: newest.iter().map(u32::to_string).collect::<Vec<_>>().join("."),
        })
    }
}

/// Runs `--version`, and returns its standard output and standard error.
fn ask_version(executable: &Path) -> std::io::Result<[String; 2]> {
    let outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut command = Command::new(executable);
    command
        .arg("--version")
        .stdin(Stdio::null())
        .stdout(outputs[0].try_clone()?)
        .stderr(outputs[1].try_clone()?);
    let (process, deadline) = (ProcessTree::spawn(&mut command)?, Instant::now() + VERSION_LIMIT);
    while process.status().is_none() {
        if Instant::now() >= deadline {
            return Err(std::io::Error::other("it does not answer --version"));
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(outputs.map(|mut output| {
        let mut bytes = Vec::new();
        _ = output.rewind().and_then(|()| output.take(16 * 1024).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_installation_is_found_and_tells_its_newest_version() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("Google/Chrome/Application");
        for name in ["99.0.1.2", "156.0.8078.73", "SetupMetrics"] {
            std::fs::create_dir_all(folder.join(name)).unwrap();
        }
        let program = folder.join("chrome").with_extension(std::env::consts::EXE_EXTENSION);
        firn_os::files::write_program(&program, b"").unwrap();
        let env = [("PROGRAMFILES".to_owned(), root.path().to_str().unwrap().to_owned())].into();
        assert_eq!(on_windows(&Caller { env, ..Caller::default() }, "Google/Chrome"), Some(program.clone()));
        let build = Build { brand: "Google Chrome".into(), version: "156.0.8078.73".into() };
        assert_eq!(Build::by_its_files(&program), Some(build));
    }
}
