//! Reads what a folder's files say of how it is built and tested.

use std::path::PathBuf;

use serde_json::Value;

const LOCK_FILES: &[(&str, &str)] =
    &[("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
/// A file that shows how a project is tested, and the command for that.
const TEST_COMMANDS: &[(&str, &[&str])] = &[
    ("Cargo.toml", &["cargo", "test"]),
    ("go.mod", &["go", "test", "./..."]),
    ("manage.py", &["python3", "manage.py", "test"]),
    ("pom.xml", &["mvn", "test"]),
    ("gradlew", &["./gradlew", "test"]),
    ("mix.exs", &["mix", "test"]),
];
const LARGEST_SOURCE: u64 = 2_000_000;

pub(super) struct Folder(pub PathBuf);

impl Folder {
    pub fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    pub fn text(&self, name: &str) -> String {
        let bytes = firn_os::files::read_bounded(&self.0.join(name), LARGEST_SOURCE).unwrap_or_default();
        firn_core::text::decode(&bytes).unwrap_or_default()
    }

    pub fn json(&self, name: &str) -> Value {
        jsonc_parser::parse_to_ast(&self.text(name), &Default::default(), &Default::default())
            .ok()
            .and_then(|parsed| parsed.value)
            .map(Value::from)
            .unwrap_or_default()
    }

    pub fn package_script(&self, script: &str) -> Vec<String> {
        let manager =
            LOCK_FILES.iter().find(|(file, _)| self.has(file)).map_or("npm", |(_, manager)| manager);
        words(&[manager, "run", script])
    }

    /// The project's packages are in its virtual environment, if it has one.
    pub fn with_own_python(&self, mut command: Vec<String>) -> Vec<String> {
        let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| self.has(python));
        own.filter(|_| command[0] == "python3").into_iter().for_each(|python| command[0] = python.to_owned());
        command
    }

    /// The names of the Python files in a folder that are, or are not, tests.
    pub fn python_files(&self, folder: &str, tests: bool) -> Vec<String> {
        let names = std::fs::read_dir(self.0.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut found: Vec<_> = names
            .filter(|name| name.ends_with(".py") && name.starts_with("test") == tests)
            .map(|name| format!("{folder}{name}"))
            .collect();
        found.sort();
        found
    }

    pub fn test_command(&self) -> Option<Vec<String>> {
        if self.json("package.json")["scripts"]["test"]
            .as_str()
            .is_some_and(|script| !script.contains("no test specified"))
        {
            return Some(self.package_script("test"));
        }
        if let Some((_, command)) = TEST_COMMANDS.iter().find(|(file, _)| self.has(file)) {
            return Some(words(command));
        }
        let (folder, tests) = ["", "tests/", "test/"]
            .into_iter()
            .map(|folder| (folder, self.python_files(folder, true)))
            .find(|(_, tests)| !tests.is_empty())?;
        Some(match tests.iter().all(|test| self.text(test).contains("unittest")) {
            true if folder.is_empty() => words(&["python3", "-m", "unittest"]),
            true => words(&["python3", "-m", "unittest", "discover", "-s", folder]),
            false => words(&["python3", "-m", "pytest"]),
        })
    }

    pub fn depends_on(&self, package: &str) -> bool {
        let manifest = self.json("package.json");
        ["dependencies", "devDependencies"].iter().any(|kind| manifest[kind].get(package).is_some())
    }

    /// The text of a tool's settings, such as `vite.config`, in whichever language they are.
    pub fn settings(&self, stem: &str) -> String {
        ["ts", "js", "mjs", "mts", "cjs"].map(|ending| self.text(&format!("{stem}.{ending}"))).concat()
    }
}

pub(super) fn words(all: &[&str]) -> Vec<String> {
    all.iter().map(ToString::to_string).collect()
}
