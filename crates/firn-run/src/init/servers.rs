//! Finds a project's development servers, and how each is told its port.

use std::path::Path;

use regex_lite::Regex;
use serde_json::{Value, json};

use super::folder::{Folder, words};

/// A development server's program, its usual port, and the arguments before another. One without any reads `PORT`.
const FRAMEWORKS: &[(&str, u16, &[&str])] = &[
    ("next", 3000, &["--port"]),
    ("nuxt", 3000, &["--port"]),
    ("nuxi", 3000, &["--port"]),
    ("astro", 4321, &["--port"]),
    ("ng", 4200, &["--port"]),
    ("gatsby", 8000, &["--port"]),
    ("react-scripts", 3000, &[]),
    ("react-router", 5173, &["--port"]),
    ("docusaurus", 3000, &["--port"]),
    ("vite", 5173, &["--strictPort", "--port"]),
    ("parcel", 1234, &["--port"]),
    ("vue-cli-service", 8080, &["--port"]),
    ("webpack", 8080, &["--port"]),
    ("webpack-dev-server", 8080, &["--port"]),
    ("eleventy", 8080, &["--port"]),
    ("http-server", 8080, &["--port"]),
    ("serve", 3000, &[]),
];
const SCRIPTS: &[&str] = &["dev", "start", "serve"];
const API_SCRIPTS: &[&str] =
    &["api", "dev:api", "start:api", "server", "dev:server", "start:server", "backend"];
const WEB_FOLDERS: &[&str] = &["client", "frontend", "web", "ui", "apps/web"];
const API_FOLDERS: &[&str] = &["api", "server", "backend", "apps/api"];
/// Stands in a command for the port.
const PORT: &str = "{port}";

pub(super) struct Server {
    pub name: &'static str,
    /// From the project's root.
    folder: &'static str,
    command: Vec<String>,
    /// Where it listens when it is started by hand, if its files tell.
    pub usual_port: Option<u16>,
    /// Whether it gets a free port, by its command or by `PORT`.
    is_movable: bool,
    is_framework: bool,
    env: Value,
}

impl Server {
    fn new(command: Vec<String>, usual_port: Option<u16>, is_movable: bool) -> Self {
        let is_movable = is_movable || usual_port.is_none();
        Self {
            name: "web",
            folder: ".",
            command,
            usual_port,
            is_movable,
            is_framework: false,
            env: json!({}),
        }
    }

    pub fn fixed_port(&self) -> Option<u16> {
        self.usual_port.filter(|_| !self.is_movable)
    }

    pub fn command(&self) -> Vec<String> {
        let port = self
            .fixed_port()
            .map_or(format!("${{{{ services.{}.port }}}}", self.name), |port| port.to_string());
        self.command.iter().map(|word| word.replace(PORT, &port)).collect()
    }

    /// Its entry in a config.
    pub fn service(&self) -> Value {
        let port = self.fixed_port().map_or(json!("auto"), Value::from);
        let mut service = json!({"name": self.name, "command": self.command(), "port": port});
        if self.folder != "." {
            service["cwd"] = self.folder.into();
        }
        if self.env != json!({}) {
            service["env"] = self.env.clone();
        }
        service["ready"] = json!({"timeoutMs": 60000});
        service
    }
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

fn of_script(folder: &Folder, name: &str) -> Option<Server> {
    let package = folder.json("package.json");
    let script = package["scripts"][name].as_str()?;
    let mut command = folder.package_script(name);
    // Further arguments reach only the script's last command.
    let last = script.rsplit(['&', ';', '|']).next()?;
    let program =
        last.split_whitespace().find(|word| !word.contains('=') && !["npx", "cross-env"].contains(word))?;
    let written = port_in(script);
    if let Some((_, usual, option)) = FRAMEWORKS.iter().find(|(known, ..)| *known == program) {
        if written.is_none() && !option.is_empty() {
            command.extend((command[0] == "npm").then(|| "--".into()));
            command.extend(words(&[option, &[PORT][..]].concat()));
        }
        let port = written.or_else(|| port_in(&folder.settings("vite.config"))).unwrap_or(*usual);
        // Some open the person's own browser unless they are told not to.
        let env = json!({"BROWSER": "none"});
        return Some(Server {
            is_framework: true,
            env,
            ..Server::new(command, Some(port), written.is_none())
        });
    }
    let source =
        String::from_iter(script.split(' ').filter(|word| word.contains('.')).map(|file| folder.text(file)));
    let wrapped =
        || FRAMEWORKS.iter().find(|(known, ..)| folder.depends_on(known)).map(|(_, usual, _)| *usual);
    let port = written
        .or_else(|| port_in(&source))
        .or_else(|| port_in(&folder.settings("vite.config")))
        .or_else(wrapped);
    Some(Server::new(command, port, written.is_none() && source.contains("env.PORT")))
}

fn of_python(folder: &Folder) -> Option<Server> {
    let python = |arguments: &[&str], usual: Option<u16>| {
        let command = folder.with_own_python(words(&[&["python3"], arguments].concat()));
        Some(Server::new(command, usual, arguments.iter().any(|word| word.contains(PORT))))
    };
    if folder.has("manage.py") {
        return python(&["manage.py", "runserver", "--noreload", &format!("127.0.0.1:{PORT}")], Some(8000));
    }
    for file in folder.python_files("", false) {
        let source = folder.text(&file);
        if source.contains("FastAPI(") {
            let app = format!("{}:app", file.trim_end_matches(".py"));
            return python(&["-m", "uvicorn", &app, "--port", PORT], port_in(&source).or(Some(8000)));
        } else if source.contains("Flask(") {
            return python(
                &["-m", "flask", "--app", &file, "run", "--port", PORT],
                port_in(&source).or(Some(5000)),
            );
        } else if source.contains("serve_forever") && source.contains("sys.argv") {
            return python(&[&file, PORT], port_in(&source));
        } else if source.contains("serve_forever") {
            let reads_port = source.contains("\"PORT\"") || source.contains("'PORT'");
            return python(&[&file], port_in(&source))
                .map(|server| Server { is_movable: server.is_movable || reads_port, ..server });
        }
    }
    None
}

fn of_static_site(folder: &Folder) -> Option<Server> {
    let site = [".", "public", "www", "dist", "docs"]
        .into_iter()
        .find(|site| folder.has(&format!("{site}/index.html")))?;
    let command = words(&["python3", "-m", "http.server", PORT, "--bind", "127.0.0.1", "--directory", site]);
    Some(Server::new(folder.with_own_python(command), Some(8000), true))
}

/// The variable by which the front end's settings let the API at `port` be moved, and the path that follows the origin in it.
fn api_variable(web: &Folder, port: u16) -> Option<(String, String)> {
    let settings = [
        web.settings("vite.config"),
        web.settings("next.config"),
        web.text(".env"),
        web.text(".env.development"),
        web.text(".env.local"),
    ]
    .join("\n");
    let address = format!(r#"\s*["'`]?http://(?:localhost|127\.0\.0\.1):{port}(/[^\s"'`]*)?"#);
    let found = Regex::new(&format!(r"(?m)(?:^|env\.)([A-Z][A-Z0-9_]*)\s*(?:=|\|\||\?\?){address}"))
        .ok()?
        .captures(&settings)?;
    Some((found[1].to_owned(), found.get(2).map_or("", |path| path.as_str()).to_owned()))
}

/// The servers in the order in which they start: the API, if it is apart, and then the one that serves the pages.
pub(super) fn servers(root: &Path) -> Vec<Server> {
    let top = Folder(root.into());
    let program_in = |name: &'static str| {
        let folder = Folder(root.join(name));
        let server =
            SCRIPTS.iter().find_map(|script| of_script(&folder, script)).or_else(|| of_python(&folder))?;
        Some(Server { folder: name, ..server })
    };
    let front_end = ["."]
        .iter()
        .chain(WEB_FOLDERS)
        .find_map(|name| program_in(name).filter(|server| server.is_framework));
    let Some(mut web) = front_end else {
        return Vec::from_iter(program_in(".").or_else(|| of_static_site(&top)));
    };
    let api = (API_FOLDERS.iter().find_map(|name| program_in(name)))
        .or_else(|| API_SCRIPTS.iter().find_map(|script| of_script(&top, script)))
        .or_else(|| of_python(&top))
        .filter(|api| !api.is_framework);
    let Some(api) = api else { return vec![web] };
    // The API keeps its port unless the front end can be told of another.
    let variable = api
        .usual_port
        .filter(|_| api.is_movable)
        .and_then(|port| api_variable(&Folder(root.join(web.folder)), port));
    if let Some((name, path)) = &variable {
        web.env[name] = format!("${{{{ services.api.url }}}}{path}").into();
    }
    let mut api = Server { name: "api", is_movable: variable.is_some() || api.usual_port.is_none(), ..api };
    api.fixed_port().into_iter().for_each(|port| api.env["PORT"] = port.to_string().into());
    vec![api, web]
}
