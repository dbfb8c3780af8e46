//! The built binary, run as a user runs it.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Site, browser, system};

/// A home, a working folder and a site of its own. Dropping it stops the daemon.
pub struct Firn {
    pub site: Site,
    pub home: PathBuf,
    folder: TempDir,
    /// The user's home folder. The working folder is no ancestor of it, so that it can be a root.
    _user: TempDir,
    env: Vec<(String, OsString)>,
}

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Outcome {
    pub fn of(child: Child) -> Self {
        child.wait_with_output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:#?}");
        self.out
    }

    /// The error, which must be one line with this code, a cause, a next step and its category's exit status.
    #[track_caller]
    pub fn refused(self, code: &str) -> String {
        let category = serde_json::from_value::<firn_core::Code>(code.into()).unwrap().category();
        let line = self.err.lines().last().unwrap_or_default();
        assert!(
            line.starts_with(&format!("{code}: ")) && line.contains(". Next: "),
            "expected {code}: {self:#?}"
        );
        assert_eq!(self.status, i32::from(category.exit_status()), "{self:#?}");
        self.err
    }
}

impl Firn {
    /// If `FIRN_TEST_BROWSER_URL` is set, firn attaches to the browser there, and none need be installed.
    pub fn new() -> Self {
        let (folder, user) = (system::temporary_folder("firn-test-"), system::temporary_folder("firn-user-"));
        let mut env = system::environment(user.path());
        env.push(match std::env::var_os("FIRN_TEST_BROWSER_URL").filter(|url| !url.is_empty()) {
            Some(url) => ("FIRN_BROWSER_URL".to_owned(), url),
            None => ("FIRN_BROWSER".to_owned(), browser::write_wrapper(folder.path()).into()),
        });
        Self { site: Site::start(), home: folder.path().join("home"), folder, _user: user, env }
    }

    /// One whose working folder is the user's home folder. On Windows that stays the real one, so write nothing there.
    pub fn at_home() -> Self {
        let mut firn = Self::new();
        let folder = firn.folder().to_owned();
        firn.set_env("HOME", folder);
        firn
    }

    /// With this page open.
    pub fn showing(html: &str) -> Self {
        let firn = Self::new();
        firn.show(html);
        firn
    }

    pub fn show(&self, html: &str) -> String {
        self.ok(&format!("open {}", self.site.page("/page", html)))
    }

    /// With the packs that `cargo xtask test` has fetched.
    pub fn with_packs() -> Self {
        let (firn, packs) = (Self::new(), super::repository().join("target/test-home/packs"));
        assert!(packs.is_dir(), "the tests need the packs: run them with cargo xtask test");
        std::fs::create_dir(&firn.home).unwrap();
        system::link(packs, firn.home.join("packs"));
        firn
    }

    /// Runs the command until its output holds `part`.
    #[track_caller]
    pub fn until(&self, line: &str, part: &str) -> String {
        let mut last = String::new();
        let is_there = super::poll(|| {
            last = self.ok(line);
            last.contains(part).then_some(())
        });
        assert!(is_there.is_some(), "gave up waiting for {part:?} from {line}, which last said:\n{last}");
        last
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The script that starts this test's browser.
    #[track_caller]
    pub fn browser(&self) -> PathBuf {
        let wrapper = self.folder().join(browser::WRAPPER);
        assert!(wrapper.is_file(), "this test starts a browser, so it cannot run with FIRN_TEST_BROWSER_URL");
        wrapper
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(system::native(name));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.folder().join(path)).unwrap()
    }

    /// Later commands get another browser: the real one, after these shell commands.
    #[cfg(unix)]
    pub fn use_browser(&mut self, before: &str) {
        let path = self.folder().join(format!("browser-{}", self.env.len()));
        let script = format!("{before}\n{}", browser::real_browser());
        self.set_env("FIRN_BROWSER", browser::write_script(&path, &script));
    }

    /// Later commands look for programs in this folder first.
    #[cfg(unix)]
    pub fn put_on_path(&mut self, folder: &Path) {
        let (_, others) = self.env.iter().rfind(|(name, _)| name == "PATH").unwrap();
        let path = system::search_path_with(folder, others);
        self.set_env("PATH", path);
    }

    /// Stores a secret in this home's file. On Windows `firn secret set` would use the real Credential Manager.
    #[track_caller]
    pub fn store_secret(&self, name: &str, origin: &str, value: &str) {
        if cfg!(windows) {
            let text = std::fs::read_to_string(self.home.join("secrets.json"));
            let mut vault: Value = text.map_or(json!({"version": 1}), |text| text.parse().unwrap());
            vault["secrets"][name] = json!({"origins": [origin], "value": value});
            std::fs::create_dir_all(&self.home).unwrap();
            std::fs::write(self.home.join("secrets.json"), vault.to_string()).unwrap();
        } else {
            self.run_with_input(&format!("secret set {name} --origin {origin}"), value.as_bytes()).ok();
        }
    }

    /// For every later command.
    pub fn set_env(&mut self, name: &str, value: impl AsRef<Path>) {
        self.env.push((name.to_owned(), value.as_ref().into()));
    }

    /// Any program, in this home's environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(system::program_name(program));
        command.env_clear().env("FIRN_HOME", &self.home).envs(self.env.clone()).current_dir(self.folder());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// `line` is split as a shell would split it.
    pub fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_firn"));
        command.args(system::words(line));
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Outcome {
        Outcome::of(self.spawn(line))
    }

    pub fn run_words(&self, words: &[&str]) -> Outcome {
        self.command("").args(words).output().unwrap().into()
    }

    pub fn run_with_input(&self, line: &str, input: &[u8]) -> Outcome {
        let mut child = self.command(line).stdin(Stdio::piped()).spawn().unwrap();
        _ = child.stdin.take().unwrap().write_all(input);
        Outcome::of(child)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, code: &str) -> String {
        self.run(line).refused(code)
    }

    #[track_caller]
    pub fn data(&self, line: &str) -> Value {
        serde_json::from_str::<Value>(&self.ok(&format!("--json {line}"))).unwrap()["data"].take()
    }

    #[track_caller]
    pub fn eval(&self, code: &str) -> Value {
        serde_json::from_str(&self.run_words(&["eval", code]).ok()).unwrap_or_default()
    }

    pub fn daemon_pid(&self) -> u32 {
        self.data("status")["daemon"]["pid"].as_u64().unwrap() as u32
    }

    pub fn browser_pid(&self) -> u32 {
        self.data("status")["browsers"][0]["pid"].as_u64().unwrap() as u32
    }

    /// The id and command line of each process in the group of this home's browser.
    pub fn browser_processes(&self) -> Vec<(u32, String)> {
        system::family_of(self.browser_pid())
    }
}

impl Drop for Firn {
    fn drop(&mut self) {
        if self.home.join("automation-service.sock").exists() {
            self.run("automation stop");
        }
        self.run("stop");
    }
}

/// The ref on the first line that holds `text`.
#[track_caller]
pub fn reference(snapshot: &str, text: &str) -> String {
    let mut words =
        snapshot.lines().filter(|line| line.contains(text)).flat_map(|line| line.split([' ', ',']));
    let found = words.find(|word| word.starts_with("@e"));
    found
        .unwrap_or_else(|| panic!("no ref for {text} in:\n{snapshot}"))
        .trim_end_matches(['.', ':'])
        .to_owned()
}
