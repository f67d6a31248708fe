// Plays an agent: starts the server in mcp.json, lists its tools, and makes the call in its arguments, if any.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [server] = Object.values(JSON.parse(readFileSync("mcp.json")).mcpServers);
const [name, given] = process.argv.slice(2);
const client = new Client({ name: "agent", version: "1" });
await client.connect(new StdioClientTransport({ ...server, env: { npm_config_offline: "true" }, stderr: "ignore" }));
await client.listTools();
if (name) {
  const result = await client.callTool({ name, arguments: JSON.parse(given) });
  console.log(result.content[0].text);
}
await client.close();
