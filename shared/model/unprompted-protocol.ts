import { newCallId } from "./text-calls.ts";
import { TextProtocolReader } from "./text-reader.ts";
import type { AssistantMessage } from "./types.ts";

// Only a reply that opens so counts, since an answer may well quote the protocol further down.
const OPENS_IN_PROTOCOL =
  /^\s*(?:(?:Thought|Action|Final Answer) ?[:：]|(?:```json\s*)?\{\s*"(?:tool"|name"\s*:\s*"[^"]+",\s*"arguments")\s*:)/;

/** Some servers ignore `tools` without a word, and their models then write the text protocol of their own accord. */
export function readUnpromptedProtocol(text: string, toolNames: Iterable<string>): AssistantMessage | undefined {
  if (!OPENS_IN_PROTOCOL.test(text)) return undefined;
  let content = "";
  const tools = [...toolNames].map((name) => ({ name, description: "", parameters: {} }));
  const push = (piece: string): void => {
    content += piece;
  };
  const reader = new TextProtocolReader({ push, end() {} }, tools, () => {});
  reader.push(text);
  reader.end();
  const calls = reader.calls.map((call) => ({ ...call, id: newCallId() }));
  return calls.length > 0 ? { role: "assistant", content: reader.thought, calls } : { role: "assistant", content };
}
