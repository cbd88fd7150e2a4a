import { onTestFinished } from "vitest";
import { createMcpServers } from "../../functions/execute/sources/mcp/servers.ts";
import type { BuiltinContext } from "../../functions/execute/tools/builtin.ts";
import type { McpServer } from "../../shared/config/mcp.ts";
import type { ToolSpec } from "../../shared/config/tool.ts";

export const specNamed = (name: string): ToolSpec => ({
  name,
  description: "",
  parameters: { type: "object" },
  effect: "write",
});

export function harness(configs: Record<string, McpServer>, secrets: Record<string, string> = {}) {
  const servers = createMcpServers(configs, async (text) => {
    const value = typeof text === "string" ? text : secrets[text.secret];
    if (value === undefined) throw new Error("The secret is not set");
    return value;
  });
  const written = new Map<string, Buffer>();
  const files = {
    async write(name: string, content: Uint8Array | string) {
      written.set(name, Buffer.from(content));
      return { id: `f${written.size}`, name };
    },
  };
  async function call(tool: string | ToolSpec, args = {}, signal = new AbortController().signal) {
    const spec = typeof tool === "string" ? specNamed(tool) : tool;
    return servers.toolFor(spec).run(args, { signal, files } as BuiltinContext);
  }
  return { ...servers, call, written };
}

/** A harness that closes with the test. */
export function connectTo(...settings: Parameters<typeof harness>) {
  const mcp = harness(...settings);
  onTestFinished(mcp.close);
  return mcp;
}
