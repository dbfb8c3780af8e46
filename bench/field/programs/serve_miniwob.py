"""Serves the MiniWoB++ pages in a folder, seeded, and notes each episode's reward in the file `rewards`."""

import functools
import http.server
import sys
from pathlib import Path

SETUP = b"""<script>
core.EPISODE_MAX_TIME = 600000;
const { startEpisodeReal, endEpisode } = core;
core.startEpisodeReal = () => {
  Math.seedrandom(core.QueryString.seed);
  startEpisodeReal();
};
core.endEpisode = (...outcome) => {
  endEpisode(...outcome);
  navigator.sendBeacon("/", WOB_RAW_REWARD_GLOBAL);
};
</script>"""


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        if ".html" in self.path:
            self.reply(
                Path(self.translate_path(self.path)).read_bytes().replace(b"</head>", SETUP + b"</head>")
            )
        elif self.path == "/favicon.ico":
            self.reply(b"")
        else:
            super().do_GET()

    def do_POST(self) -> None:
        with open("rewards", "ab") as rewards:
            rewards.write(self.rfile.read(int(self.headers["Content-Length"])) + b"\n")
        self.reply(b"")

    def reply(self, body: bytes) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    handler = functools.partial(Handler, directory=sys.argv[1])
    http.server.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), handler).serve_forever()
