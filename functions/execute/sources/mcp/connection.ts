import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Socket } from "node:net";
import type { Client, Transport } from "@modelcontextprotocol/client";
import type { HttpServer, McpServer, StdioServer } from "../../../../shared/config/mcp.ts";
import type { Reveal, SecretText } from "../../../../shared/config/secret-text.ts";
import { withinMs } from "../../../../shared/util/deadline.ts";
import { messageOf } from "../../../../shared/util/errors.ts";
import { bareIntegers, exactLines, exactResponse, withoutMark } from "../../../../shared/util/json-wire.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";
import { wrapEntry } from "./listing.ts";

export type Connection = {
  client: Client;
  /** Rejects, with a message fit to show, if the server could not be reached. */
  ready: Promise<void>;
  close(): Promise<void>;
};

/** A stdio server's environment, or an HTTP server's headers, with their secrets revealed. */
export type Credentials = { values: Record<string, string>; secrets: string[] };

type Channel = { transport: Transport; opened(): void; closing(): Promise<void> | void; lastWords?(): string };

const CONNECT_MS = 60_000;
/** Some older stdio servers ignore the newer protocol's first request, and only their silence tells so. */
const STDIO_PROBE_MS = 8000;
const GOODBYE_MS = 1000;
const STDERR_CHARS = 500;

/** Marks the error that stands in for an answer whose stream ended. No server can send it. */
export const STREAM_ENDED = Symbol("stream ended");

export async function credentialsOf(server: McpServer, reveal: Reveal): Promise<Credentials> {
  const secrets: string[] = [];
  async function open(text: SecretText): Promise<string> {
    const value = await reveal(text);
    if (typeof text !== "string" && value) secrets.push(value);
    return value;
  }
  const values: Record<string, string> = {};
  for (const [name, text] of Object.entries(("command" in server ? server.env : server.headers) ?? {})) {
    values[name] = await open(text);
  }
  if ("url" in server && server.token) values.Authorization = `Bearer ${await open(server.token)}`;
  return { values, secrets };
}

export async function connect(server: McpServer, { values, secrets }: Credentials): Promise<Connection> {
  const { Client } = await import("@modelcontextprotocol/client");
  const channel = await ("command" in server ? stdioChannel(server, values) : httpChannel(server, values));
  const client = new Client(
    { name: "errand", version: "1" },
    {
      versionNegotiation: { mode: "auto", probe: "command" in server ? { timeoutMs: STDIO_PROBE_MS } : {} },
      listMaxPages: 1000,
    },
  );
  function opened(): void {
    acceptOddResults(channel.transport);
    channel.opened();
  }
  const ready = client.connect(channel.transport, { timeout: CONNECT_MS }).then(opened, (error: unknown) => {
    const message = [messageOf(error), channel.lastWords?.()].filter(Boolean).join(". It printed: ");
    const hidden = secrets.reduce((text, secret) => text.replaceAll(secret, "[secret]"), message);
    throw new Error(hidden, { cause: error });
  });
  return {
    client,
    ready,
    async close() {
      await channel.closing();
      await channel.transport.close();
    },
  };
}

/** The client adds only HOME, LOGNAME, PATH, SHELL, TERM and USER to the child's `env`. */
async function stdioChannel({ command, args, cwd }: StdioServer, env: Record<string, string>): Promise<Channel> {
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const maxBufferSize = 2 * LIMITS.resultBytes;
  const transport = new StdioClientTransport({ command, args, cwd, env, stderr: "pipe", maxBufferSize });
  let printed = "";
  transport.stderr?.on("data", (chunk) => {
    printed = (printed + chunk).slice(-STDERR_CHARS);
  });

  // The transport has no public way to its child or to the bytes that it reads.
  const inner = transport as unknown as {
    _process?: ChildProcessWithoutNullStreams;
    _readBuffer: { append(chunk: Buffer): void };
  };
  const append = inner._readBuffer.append.bind(inner._readBuffer);
  const exact = exactLines({ maxLength: maxBufferSize });
  inner._readBuffer.append = (chunk) => append(exact(chunk));

  // A call in flight keeps this process alive by its own timer.
  function hold(method: "ref" | "unref"): void {
    const child = inner._process;
    for (const handle of child ? [child, ...child.stdio] : []) (handle as Socket)[method]();
  }
  function opened(): void {
    hold("unref");
    const stdin = inner._process?.stdin;
    if (!stdin) return;
    const write = stdin.write.bind(stdin);
    stdin.write = (json: string) => write(bareIntegers(json));
  }
  return { transport, opened, closing: () => hold("ref"), lastWords: () => printed.trim() };
}

async function fetchExactly(input: string | URL, init: RequestInit = {}): Promise<Response> {
  const body = typeof init.body === "string" ? bareIntegers(init.body) : init.body;
  // The newer protocol copies some arguments into headers.
  const headers = new Headers(init.headers);
  for (const [name, value] of [...headers]) headers.set(name, withoutMark(value));
  return exactResponse(await fetch(input, { ...init, headers, body }));
}

async function httpChannel({ url }: HttpServer, headers: Record<string, string>): Promise<Channel> {
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const transport = new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    // Errand has no use for unprompted messages, and their standing stream would keep the process alive.
    fetch: async (input, init) =>
      init?.method === "GET" && !new Headers(init.headers).has("last-event-id")
        ? new Response(null, { status: 405 })
        : fetchExactly(input, init),
  });
  return {
    transport,
    opened: () => failWhenStreamsEnd(transport),
    // A server that is not told forgets the session by itself.
    closing: () => withinMs(GOODBYE_MS, () => transport.terminateSession()).catch(() => {}),
  };
}

/** The client would otherwise wait out its time-out for an answer that can no longer come. */
function failWhenStreamsEnd(transport: Transport): void {
  const send = transport.send.bind(transport);
  const error = { code: -32603, message: "the answer's stream ended early", data: STREAM_ENDED };
  transport.send = (message, options) =>
    send(message, {
      ...options,
      onRequestStreamEnd() {
        options?.onRequestStreamEnd?.();
        // The client ignores this if the request has had its answer.
        if ("id" in message) transport.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
      },
    });
}

/** The client would refuse a whole result over a null that stands for "none", or over one odd tool in a list. */
function acceptOddResults(transport: Transport): void {
  const receive = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if ("result" in message) {
      const { result } = message;
      if (result.nextCursor === null) delete result.nextCursor;
      if (result.structuredContent === null && (result.content as unknown[])?.length) delete result.structuredContent;
      if (Array.isArray(result.tools)) result.tools = result.tools.map(wrapEntry);
    }
    receive?.(message, extra);
  };
}
