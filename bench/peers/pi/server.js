// node server.js PORT
// POST /setup  {baseUrl, system, tools, files}. Only `read` is ever called, and it reads from memory.
// POST /turn   {text} -> {text, results}. Runs one turn of a new agent.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Agent } from "@earendil-works/pi-agent-core";
import { streamSimple } from "@earendil-works/pi-ai/api/openai-completions";

let initialState;

function setup({ baseUrl, system, tools, files }) {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id: "instant", api: "openai-completions", provider: "bench", baseUrl, cost, input: ["text"] };
  const execute = async (_, { path }) => ({ content: [{ type: "text", text: files[path] }], details: {} });
  initialState = {
    systemPrompt: system,
    model: { ...model, name: model.id, reasoning: false, contextWindow: 128_000, maxTokens: 16_000 },
    tools: tools.map((tool) => ({ ...tool, label: tool.name, execute })),
  };
  return {};
}

async function turn({ text }) {
  const agent = new Agent({ initialState, streamFn: streamSimple, getApiKey: () => "none" });
  await agent.prompt(text);
  const { messages } = agent.state;
  const last = messages.at(-1);
  const results = messages.filter((message) => message.role === "toolResult" && !message.isError).length;
  return { text: last.errorMessage ?? last.content[0].text, results };
}

const server = createServer(async (request, response) => {
  response.end(JSON.stringify(await (request.url === "/setup" ? setup : turn)(await json(request))));
});
server.keepAliveTimeout = 0;
server.listen(Number(process.argv[2]), "127.0.0.1");
