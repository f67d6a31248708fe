// The TypeScript client tries the "everything" server, at a URL or behind a command.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import * as types from "@modelcontextprotocol/sdk/types.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { sampling: {}, elicitation: {}, roots: {}, tasks: {} } });
client.setRequestHandler(types.CreateMessageRequestSchema, () => ({ model: "m", role: "assistant", content: { type: "text", text: "a sample" } }));
client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "accept", content: { name: "Olga" } }));
client.setRequestHandler(types.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///a-root" }] }));
const updated = new Promise((resolve) => client.setNotificationHandler(types.ResourceUpdatedNotificationSchema, resolve));
await client.connect(args.length ? new StdioClientTransport({ command, args }) : new StreamableHTTPClientTransport(new URL(command)));
const call = async (name, given, options) => JSON.stringify(await client.callTool({ name, arguments: given }, undefined, options));

await client.listTools();
assert.match(await call("get-sum", { a: 2, b: 3 }), /is 5/);
assert.match(await call("get-sum", { a: 2000, b: 3 }), /Sums stay small.*"isError":true/);
assert.match(await call("trigger-sampling-request", { prompt: "?" }), /a sample/);
assert.match(await call("trigger-elicitation-request", {}), /Olga/);
assert.match(await call("get-roots-list", {}), /a-root/);

const steps = [];
await call("trigger-long-running-operation", { duration: 0.6, steps: 3 }, { onprogress: (p) => steps.push(p.progress) });
assert.deepEqual(steps.slice(0, 2), [1, 2]); // this client drops a report that arrives together with the result
const abort = new AbortController();
await assert.rejects(call("trigger-long-running-operation", { duration: 60, steps: 600 }, { signal: abort.signal, onprogress: () => abort.abort() }));

assert.match(JSON.stringify(await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } })), /Oslo/);
const [{ uri }] = (await client.listResources()).resources;
assert.equal((await client.readResource({ uri })).contents[0].uri, uri);
await client.subscribeResource({ uri });
await call("toggle-subscriber-updates", {});
assert.equal((await updated).params.uri, uri);

const kinds = [];
for await (const message of client.experimental.tasks.callToolStream({ name: "simulate-research-query", arguments: { topic: "gates" } }, undefined, { task: {} })) {
  kinds.push(message.type);
}
assert.deepEqual([kinds[0], kinds.at(-1)], ["taskCreated", "result"]);
await client.close();
