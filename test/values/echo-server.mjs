// A stdio server whose one tool gives back the line that it received, and a bare long id. Its argument is the tool's schema.
import { createInterface } from "node:readline";

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id === undefined) continue;
  const result = {
    initialize: '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}',
    "tools/list": `{"tools":[{"name":"work","inputSchema":${process.argv[2]}}]}`,
    "tools/call": `{"content":[],"structuredContent":{"id":1844674407370955161,"line":${JSON.stringify(line)}}}`,
  }[method];
  const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"Unknown"}';
  console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}`);
}
