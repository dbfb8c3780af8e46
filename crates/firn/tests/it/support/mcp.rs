//! A bare MCP client, which can also send what no real one would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Firn;

pub struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
}

impl Mcp {
    /// Before the handshake.
    pub fn spawn(firn: &Firn, flags: &str) -> Self {
        Self::spawn_as(firn.command(&format!("mcp {flags}")))
    }

    pub fn spawn_as(mut command: std::process::Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, last_id: 0 }
    }

    pub fn greeting() -> Value {
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
    }

    pub fn greet(&mut self) -> Value {
        let result = self.request("initialize", Self::greeting())["result"].take();
        self.write(br#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        result
    }

    pub fn start(firn: &Firn, flags: &str) -> Self {
        let mut client = Self::spawn(firn, flags);
        client.greet();
        client
    }

    pub fn write(&mut self, line: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    #[track_caller]
    pub fn read(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("no message: {line:?}"))
    }

    /// Returns the request's id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string()
                .as_bytes(),
        );
        self.last_id
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        std::iter::repeat_with(|| self.read()).find(|message| message["id"] == id).unwrap()
    }

    /// The text, as an `Err` if the tool says that it failed.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text =
            reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn data(&mut self, tool: &str, arguments: Value) -> Value {
        serde_json::from_str(&self.ok(tool, arguments)).unwrap()
    }

    #[track_caller]
    pub fn refuses(&mut self, tool: &str, arguments: Value, part: &str) -> String {
        let text = self.call(tool, arguments).unwrap_err();
        super::assert_has(&text, part);
        text
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        // This closes its input first, as a client that leaves does.
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "the server ended with {status}");
    }
}
