// A model on loopback that speaks OpenAI's streamed chat completions, and does as it is told.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function mockModel() {
  const model = {
    /** The calls that it is yet to make, each as [name, arguments]. */
    script: [],
    /** The names of the tools in the last request that had any. */
    offered: [],
    /** What the tools had answered by that request. */
    answers: [],
  };
  const server = createServer(async (request, response) => {
    const { tools, messages } = await json(request);
    // A request without tools is the host's own, such as for a session's title.
    if (tools?.length) {
      model.offered = tools.map((tool) => tool.function.name);
      model.answers = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    }
    const [name, args] = (tools?.length && model.script.shift()) || [];
    const call = {
      index: 0,
      id: `call${messages.length}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    };
    const choices = [
      { index: 0, delta: { role: "assistant", ...(name ? { tool_calls: [call] } : { content: "done" }) } },
      { index: 0, delta: {}, finish_reason: name ? "tool_calls" : "stop" },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const choice of choices) response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(model, {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    close: () => server.close(),
  });
}
