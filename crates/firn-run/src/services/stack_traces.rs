//! Finding errors and their stacks in what a service printed, in the forms that common runtimes give them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use firn_core::text::shorten;
use firn_os::files;
use firn_protocol::services::StackFrame;
use regex_lite::Regex;
use serde_json::Value;

const KEPT_FRAMES: usize = 5;
const LONGEST_MESSAGE: usize = 400;
/// How many lines may stand between two frames of one stack, such as source code and a marker below it.
const FRAME_GAP: usize = 3;
/// How many lines above its first frame an error's message may begin.
const MESSAGE_LINES: usize = 15;
/// Of a service that floods its log, only so many lines are read.
const MOST_LINES: usize = 5000;
const DEPENDENCY_FOLDERS: &[&str] =
    &["node_modules", "site-packages", "dist-packages", "vendor", ".venv", ".cargo"];
/// Where a JVM frame's package begins.
const JVM_SOURCES: &[&str] = &["src/main/java", "src/main/kotlin", "src", "."];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static FRAMES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    [
        // The JVM
        r"^\s+at (?:\S+/)?(?<package>(?:\w+\.)*)(?<function>[\w$]+\.[\w$<>]+)\((?<file>[\w$]+\.\w+):(?<line>\d+)\)",
        // .NET
        r"^\s+at (?<function>[^(]+)\(.*\) in (?<file>.+):line (?<line>\d+)",
        // Node.js, Deno and Bun, and Rust's backtraces
        r"^\s+at (?:async )?(?:(?<function>[^(/]+) \()?(?<file>.+?):(?<line>\d+):(?<column>\d+)",
        r"^\s+at \S",
        // Python
        r#"^[\s|]*File "(?<file>.+)", line (?<line>\d+)(?:, in (?<function>.+))?"#,
        // Ruby
        r"^\s*(?:from )?(?<file>\S+):(?<line>\d+):in [`'](?<function>[^']+)'(?:: (?<message>.+))?",
        // Go
        r"^\t(?<file>.+\.go):(?<line>\d+)",
        // PHP
        r"^(?<message>.*(?:Error|Exception).*) in (?<file>\S+\.php):(?<line>\d+)$",
        r"^#\d+ (?<file>.+)\((?<line>\d+)\): ",
        // A Rust panic
        r"^(?<message>thread .* panicked) at (?<file>.+):(?<line>\d+):(?<column>\d+)",
    ]
    .map(pattern)
    .into()
});
/// A line that names an error's type, or begins a panic.
static NAMES_ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:Error|Exception)(?: ?\[\w+\]| \(.*\))?:(?: |$)|\bpanic(?: serving|:)"));
static SOUNDS_BAD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)(?:^|[^/\w-])(?:\w*(?:error|exception)|fatal|panic|critical|failed)\b"));
/// Go's heading of a stack, or a compiler's excerpt of the source.
static ENDS_MESSAGE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:goroutine |>? ?\d* *[|│╭])"));
static ACCESS_LOG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /.* [1-5]\d\d\b"));

/// Tells the project's own files from those of libraries and runtimes.
pub(super) struct ProjectFiles {
    root: PathBuf,
    service_folder: PathBuf,
}

impl ProjectFiles {
    pub fn of(root: &Path, service_folder: &Path) -> Self {
        Self { root: files::real(root), service_folder: files::real(service_folder) }
    }

    fn name_of(&self, printed: &str) -> Option<String> {
        let of_url = printed.parse::<url::Url>().ok().filter(|url| url.scheme() == "file");
        let path = of_url.and_then(|url| url.to_file_path().ok()).unwrap_or(printed.into());
        let path = files::real(&self.service_folder.join(path));
        let inner = path.strip_prefix(&self.root).or(path.strip_prefix(&self.service_folder)).ok()?;
        let is_dependency = inner.iter().any(|part| DEPENDENCY_FOLDERS.iter().any(|name| part == *name));
        (!is_dependency && path.is_file()).then(|| files::shown_from(&self.root, &path))
    }
}

pub(super) struct PrintedError {
    pub time_ms: f64,
    pub message: String,
    pub frames: Vec<StackFrame>,
}

/// A line of a stack.
struct FrameLine {
    /// `None` if it is not in the project's own files.
    own: Option<StackFrame>,
    /// The error's message, if the line has that too.
    message: Option<String>,
}

fn frame_in(text: &str, files: &ProjectFiles) -> Option<FrameLine> {
    let parts = FRAMES.iter().find_map(|form| form.captures(text))?;
    let part = |name| parts.name(name).map(|found| found.as_str());
    let own = || {
        let file = match (part("package"), part("file")?) {
            (Some(package), name) => JVM_SOURCES
                .iter()
                .find_map(|start| files.name_of(&format!("{start}/{}{name}", package.replace('.', "/")))),
            (None, name) => files.name_of(name),
        };
        Some(StackFrame {
            function: part("function").map(|name| shorten(name, 80).into_owned()),
            file: file?,
            line: part("line")?.parse().ok()?,
            column: part("column").and_then(|column| column.parse().ok()),
        })
    };
    Some(FrameLine { own: own(), message: part("message").map(str::to_owned) })
}

/// A structured log's line holds a stack as one of its values.
fn stack_in(json: &Value) -> Option<&str> {
    match json {
        Value::String(text) if text.contains('\n') => Some(text),
        Value::Object(members) => members.values().find_map(stack_in),
        _ => None,
    }
}

fn unfolded(line: &str) -> Vec<String> {
    let json = serde_json::from_str(line).unwrap_or_default();
    stack_in(&json).map_or(vec![line.to_owned()], |stack| stack.lines().map(str::to_owned).collect())
}

fn is_complaint(text: &str) -> bool {
    NAMES_ERROR.is_match(text) || (SOUNDS_BAD.is_match(text) && !ACCESS_LOG.is_match(text))
}

/// The error that begins among the lines above a stack.
fn error_above(lines: &[(f64, String)], time_ms: f64) -> PrintedError {
    let near = &lines[lines.len().saturating_sub(MESSAGE_LINES)..];
    let start = near.iter().rposition(|(_, text)| NAMES_ERROR.is_match(text));
    let start = start.or_else(|| near.iter().rposition(|(_, text)| is_complaint(text)));
    let said = &near[start.unwrap_or(near.len().saturating_sub(1))..];
    let texts = said.iter().map(|(_, text)| text.trim()).take_while(|text| !ENDS_MESSAGE.is_match(text));
    PrintedError {
        time_ms: said.first().map_or(time_ms, |(time_ms, _)| *time_ms),
        message: Vec::from_iter(texts).join(" "),
        frames: Vec::new(),
    }
}

/// The errors that have stacks, or else the lines that complain. Each line comes with its time.
pub(super) fn errors_in<'a>(
    lines: impl Iterator<Item = (f64, &'a str)>,
    files: &ProjectFiles,
) -> Vec<PrintedError> {
    let lines = lines.flat_map(|(time_ms, line)| unfolded(line).into_iter().map(move |text| (time_ms, text)));
    // `between` has the lines since the last frame.
    let (mut errors, mut between) = (Vec::<PrintedError>::new(), Vec::<(f64, String)>::new());
    let mut is_in_traceback = false;
    for (time_ms, text) in lines.filter(|(_, text)| !text.trim().is_empty()).take(MOST_LINES) {
        let frame = frame_in(&text, files);
        match (frame, errors.last_mut()) {
            // Python prints the outermost frame first, and the message last.
            _ if text.ends_with("Traceback (most recent call last):") => {
                errors.push(PrintedError { time_ms, message: String::new(), frames: Vec::new() });
                (is_in_traceback, between) = (true, Vec::new());
            }
            (Some(frame), Some(error)) if is_in_traceback => _ = error.frames.splice(..0, frame.own),
            (None, Some(error)) if is_in_traceback => {
                let text = text.strip_prefix("    | ").unwrap_or(&text);
                if !text.starts_with(' ') && !ACCESS_LOG.is_match(text) {
                    (error.message, is_in_traceback) = (text.to_owned(), false);
                }
            }
            (Some(FrameLine { own, message }), last) => {
                let goes_on = message.is_none()
                    && between.len() <= FRAME_GAP
                    && !between.iter().any(|(_, text)| NAMES_ERROR.is_match(text));
                match last.filter(|_| goes_on) {
                    Some(error) => error.frames.extend(own),
                    None => errors.push(match message {
                        Some(message) => PrintedError { time_ms, message, frames: own.into_iter().collect() },
                        None => PrintedError {
                            frames: own.into_iter().collect(),
                            ..error_above(&between, time_ms)
                        },
                    }),
                }
                between.clear();
            }
            (None, Some(error)) if between.is_empty() && error.message.ends_with(" panicked") => {
                error.message += &format!(": {text}");
            }
            (None, _) => between.push((time_ms, text)),
        }
    }
    errors.retain(|error| !error.message.is_empty());
    let complaints = between.into_iter().filter(|(_, text)| is_complaint(text));
    errors.extend(complaints.map(|(time_ms, message)| PrintedError { time_ms, message, frames: Vec::new() }));
    for error in &mut errors {
        error.message = shorten(error.message.trim(), LONGEST_MESSAGE).into_owned();
        error.frames.dedup();
        error.frames.truncate(KEPT_FRAMES);
    }
    errors
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each error as `message @ file:line …`. `ROOT` stands for a project that has the files.
    fn read(output: &str) -> Vec<String> {
        let root = tempfile::tempdir().unwrap();
        let names = ["a b.js", "app.py", "db.py", "app.rb", "main.go", "i.php", "src/main.rs", "A.cs"];
        for name in names.into_iter().chain(["node_modules/x/x.js", "src/main/java/shop/Cart.java"]) {
            std::fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(name), "").unwrap();
        }
        let output = output.replace("ROOT", root.path().to_str().unwrap());
        let errors =
            errors_in(output.lines().map(|line| (0.0, line)), &ProjectFiles::of(root.path(), root.path()));
        let places = |error: &PrintedError| {
            String::from_iter(error.frames.iter().map(|one| format!(" {}:{}", one.file, one.line)))
        };
        errors.iter().map(|error| format!("{} @{}", error.message, places(error))).collect()
    }

    #[test]
    #[cfg(unix)]
    fn each_runtime_s_stack_is_cut_to_the_project_s_frames() {
        for (output, expected) in [
            (
                "listening\nTypeError: no total\n    at pay (file://ROOT/a%20b.js:3:9)\n    at Array.map (<anonymous>)\n    \
                 at x (ROOT/node_modules/x/x.js:1:1)\n    at async ROOT/a b.js:8:1 {\nPOST /pay 500 3 ms",
                "TypeError: no total @ a b.js:3 a b.js:8",
            ),
            (
                r#"{"level":50,"err":{"stack":"Error: full\n    at pay (ROOT/a b.js:3:9)"}}"#,
                "Error: full @ a b.js:3",
            ),
            (
                "DbError: \nInvalid call:\n\n  taken\n    at ROOT/a b.js:2:1",
                "DbError: Invalid call: taken @ a b.js:2",
            ),
            (
                "Internal Server Error: /pay\nTraceback (most recent call last):\n  File \"/usr/lib/python3/app.py\", line 1, in run\n    \
                 go()\n  File \"ROOT/app.py\", line 4, in pay\n    raise_error()\n  File \"db.py\", line 7, in get\nKeyError: 'id'",
                "KeyError: 'id' @ db.py:7 app.py:4",
            ),
            (
                "app.rb:3:in 'pay': boom (RuntimeError)\n\tfrom app.rb:9:in '<main>'",
                "boom (RuntimeError) @ app.rb:3 app.rb:9",
            ),
            (
                "http: panic serving [::1]:1: nil map\ngoroutine 6 [running]:\nnet/http.serve()\n\t/go/net/http/server.go:1 +0x1\n\
                 main.pay()\n\tROOT/main.go:12 +0x2",
                "http: panic serving [::1]:1: nil map @ main.go:12",
            ),
            (
                "java.lang.IllegalStateException: no\n\tat shop.Cart$1.pay(Cart.java:12)\n\tat java.base/java.lang.Thread.run(Thread.java:8)",
                "java.lang.IllegalStateException: no @ src/main/java/shop/Cart.java:12",
            ),
            (
                "System.Exception: no\n   at Shop.Pay(Int32 id) in ROOT/A.cs:line 5",
                "System.Exception: no @ A.cs:5",
            ),
            (
                "Uncaught Error: no in ROOT/i.php:3\nStack trace:\n#0 ROOT/i.php(8): pay()",
                "Uncaught Error: no @ i.php:3 i.php:8",
            ),
            (
                "thread 'main' panicked at src/main.rs:2:5:\nno stock",
                "thread 'main' panicked: no stock @ src/main.rs:2",
            ),
            ("GET /api/error 500 failed\n[db] connection failed\nserved /errors", "[db] connection failed @"),
        ] {
            assert_eq!(read(output), [expected]);
        }
    }

    #[test]
    #[cfg(unix)]
    fn two_errors_keep_their_own_frames() {
        let output = "Error: one\n    at ROOT/a b.js:1:1\nError: two\n    at ROOT/a b.js:2:1";
        assert_eq!(read(output), ["Error: one @ a b.js:1", "Error: two @ a b.js:2"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_output_gives_bounded_errors_and_no_foreign_frame(
            output in r#"((    at |  File "|Error: |Traceback \(most recent call last\):|\t)?\PC{0,30}(:\d{1,12}){0,2}\n){0,20}"#
        ) {
            for error in read(&output) {
                prop_assert!(error.ends_with(" @") && error.len() < LONGEST_MESSAGE + 10, "{}", error);
            }
        }
    }
}
