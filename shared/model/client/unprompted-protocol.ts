import type { AssistantMessage } from "../types.ts";
import { findJsonCall, newCallId } from "./text-calls.ts";
import { TextProtocolReader } from "./text-reader.ts";

/** Some servers ignore `tools` without a word, and their models then write the text protocol of their own accord. */
export function readUnpromptedProtocol(text: string, toolNames: Iterable<string>): AssistantMessage | undefined {
  // Only a reply that opens so counts, since an answer may well quote the protocol further down.
  if (!/^\s*(Thought|Action|Final Answer) ?[:：]/.test(text) && !findJsonCall(text).opens) return undefined;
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
