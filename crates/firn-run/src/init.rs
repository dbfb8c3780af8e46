//! A first config, from what a project's files show.

use std::path::Path;

use serde_json::{Value, json};

use crate::services::is_listening;

/// A dependency, and the port of its development server.
const FRAMEWORK_PORTS: &[(&str, u16)] = &[
    ("next", 3000),
    ("nuxt", 3000),
    ("astro", 4321),
    ("@angular/cli", 4200),
    ("gatsby", 8000),
    ("react-scripts", 3000),
    ("@docusaurus/core", 3000),
    ("vite", 5173),
    ("parcel", 1234),
    ("@vue/cli-service", 8080),
    ("webpack-dev-server", 8080),
    ("@11ty/eleventy", 8080),
    ("http-server", 8080),
    ("serve", 3000),
];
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
const FIRST_SPARE_PORT: u16 = 4173;
const LARGEST_SOURCE: u64 = 2_000_000;

pub struct Draft {
    pub config: Value,
    /// What was found, a line for each.
    pub findings: Vec<String>,
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn text(&self, name: &str) -> String {
        let bytes = firn_os::files::read_bounded(&self.0.join(name), LARGEST_SOURCE).unwrap_or_default();
        firn_core::text::decode(&bytes).unwrap_or_default()
    }

    fn json(&self, name: &str) -> Value {
        jsonc_parser::parse_to_ast(&self.text(name), &Default::default(), &Default::default())
            .ok()
            .and_then(|parsed| parsed.value)
            .map(Value::from)
            .unwrap_or_default()
    }

    fn package_script(&self, script: &str) -> Vec<String> {
        let manager =
            LOCK_FILES.iter().find(|(file, _)| self.has(file)).map_or("npm", |(_, manager)| manager);
        words(&[manager, "run", script])
    }

    /// The project's packages are in its virtual environment, if it has one.
    fn with_own_python(&self, mut command: Vec<String>) -> Vec<String> {
        let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| self.has(python));
        own.filter(|_| command[0] == "python3").into_iter().for_each(|python| command[0] = python.to_owned());
        command
    }

    /// The names of the Python files in a folder that are, or are not, tests.
    fn python_files(&self, folder: &str, tests: bool) -> Vec<String> {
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

    fn test_command(&self) -> Option<Vec<String>> {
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

    /// The command that starts the project's server, and its port.
    fn server(&self) -> Option<(Vec<String>, u16)> {
        let spare = (FIRST_SPARE_PORT..u16::MAX).find(|&port| !is_listening(port))?;
        let python = |arguments: &[&str]| Some(([words(&["python3"]), words(arguments)].concat(), spare));
        if let Some(found) = self.node_server(spare) {
            return Some(found);
        }
        if self.has("manage.py") {
            return python(&["manage.py", "runserver", "--noreload", &format!("127.0.0.1:{spare}")]);
        }
        for file in self.python_files("", false) {
            let source = self.text(&file);
            if source.contains("FastAPI(") {
                return python(&[
                    "-m",
                    "uvicorn",
                    &format!("{}:app", file.trim_end_matches(".py")),
                    "--port",
                    &spare.to_string(),
                ]);
            } else if source.contains("Flask(") {
                return python(&["-m", "flask", "--app", &file, "run", "--port", &spare.to_string()]);
            } else if source.contains("serve_forever") && source.contains("sys.argv") {
                return python(&[&file, &spare.to_string()]);
            } else if source.contains("serve_forever") {
                return Some((words(&["python3", &file]), port_in(&source).unwrap_or(spare)));
            }
        }
        let site = [".", "public", "www", "dist", "docs"]
            .into_iter()
            .find(|folder| self.has(&format!("{folder}/index.html")))?;
        python(&["-m", "http.server", &spare.to_string(), "--bind", "127.0.0.1", "--directory", site])
    }

    fn node_server(&self, spare: u16) -> Option<(Vec<String>, u16)> {
        let package = self.json("package.json");
        let (name, script) = ["dev", "start", "serve"]
            .into_iter()
            .find_map(|name| Some((name, package["scripts"][name].as_str()?)))?;
        let depends =
            |on: &str| ["dependencies", "devDependencies"].iter().any(|kind| package[kind].get(on).is_some());
        let settings = ["vite.config.ts", "vite.config.js", "vite.config.mjs"]
            .into_iter()
            .chain(script.split(' ').filter(|word| word.contains('.')));
        let written =
            port_in(script).or_else(|| settings.into_iter().find_map(|file| port_in(&self.text(file))));
        let usual = FRAMEWORK_PORTS.iter().find(|(framework, _)| depends(framework)).map(|(_, port)| *port);
        Some((self.package_script(name), written.or(usual).unwrap_or(spare)))
    }

    fn extension(&self) -> Option<(&'static str, Value)> {
        let manifests = [".", "extension", "dist", "build", "src"]
            .into_iter()
            .map(|folder| (folder, self.json(&format!("{folder}/manifest.json"))));
        manifests.into_iter().find(|(_, manifest)| manifest["manifest_version"] == 3)
    }
}

fn words(all: &[&str]) -> Vec<String> {
    all.iter().map(ToString::to_string).collect()
}

/// The first number from 1024 up that follows a word such as `port` on its line.
fn port_in(text: &str) -> Option<u16> {
    let after_sign = |line: &str| {
        let line = line.to_ascii_lowercase().replace("import", "").replace("export", "");
        let at = ["port", "listen(", " -p ", "server(", "http.server"]
            .iter()
            .filter_map(|sign| line.find(sign))
            .min()?;
        line[at..]
            .split(|one: char| !one.is_ascii_digit())
            .find_map(|digits| digits.parse().ok().filter(|port| *port >= 1024))
    };
    text.lines().find_map(after_sign)
}

pub fn draft(root: &Path) -> Draft {
    let (folder, mut findings, mut tests) = (Folder(root), Vec::new(), Vec::new());
    let own_name = root.file_name().map_or("project".into(), |name| name.to_string_lossy());
    let mut config = json!({"version": 2, "project": {"name": folder.json("package.json")["name"].as_str().unwrap_or(&own_name)}});
    let extension = folder.extension();
    if folder.has("package.json") && !folder.json("package.json").is_object() {
        findings.push(
            "package.json is not valid JSON, so its scripts are left out; mend it and run this again".into(),
        );
    }
    if let Some(command) = folder.test_command().map(|command| folder.with_own_python(command)) {
        findings.push(format!("test unit: {}", command.join(" ")));
        tests.push(json!({"name": "unit", "type": "command", "command": command, "env": {"CI": "true"}}));
    }
    // An extension's dev script builds it, and serves no site.
    if let Some((command, port)) =
        folder.server().filter(|_| extension.as_ref().is_none_or(|(path, _)| *path == "extension"))
    {
        let (url, command) = (format!("http://localhost:{port}/"), folder.with_own_python(command));
        findings.extend([
            format!("service web: {} on port {port}", command.join(" ")),
            format!("test home: {url} loads without errors"),
        ]);
        findings.extend(is_listening(port).then(|| {
            format!(
                "port {port} is in use now: stop that before a run, or add \"reuseExisting\": true to test it"
            )
        }));
        config["services"] = json!([{"name": "web", "command": command, "port": port, "env": {"PORT": port.to_string(), "BROWSER": "none"}, "ready": {"timeoutMs": 60000}}]);
        config["scenarios"] = json!({"home": {"steps": [{"action": "navigate", "url": url}, {"action": "assert", "consoleErrors": 0}]}});
        tests.push(json!({"name": "home", "type": "page", "scenario": "home"}));
    }
    if let Some((path, manifest)) = extension {
        findings.push(format!("test extension: {path} starts without errors"));
        // An extension needs a profile to itself.
        config["browser"] =
            json!({"profile": {"name": "extensions"}, "extensions": [{"name": "extension", "path": path}]});
        let mut test = json!({"name": "extension", "type": "extension"});
        manifest["action"].get("default_popup").into_iter().for_each(|popup| test["page"] = popup.clone());
        tests.push(test);
    }
    if tests.is_empty() {
        findings.push("no server or tests were found, so its one test only starts the browser; give that your page's url".into());
        tests.push(json!({"name": "browser-starts", "type": "page", "url": "about:blank"}));
    }
    config["tests"] = tests.into();
    Draft { config, findings }
}
