// A loopback site. A path that it has no page for is left to the test, as an event of that name, or else is a 404.

import { once } from "node:events";
import { createServer } from "node:http";

export async function serve(pages) {
  const server = createServer((request, response) => {
    const page = pages[request.url];
    if (page === undefined && server.emit(request.url, response)) return;
    response.writeHead(page === undefined ? 404 : 200, { "content-type": "text/html; charset=utf-8" });
    response.end(`<!doctype html><html lang=en>${page ?? "<title>Missing</title>Nothing here"}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** The response to the next request for this path. */
    requested: async (path) => (await once(server, path))[0],
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
