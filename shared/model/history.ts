import type { Json } from "../util/json.ts";
import type { Message, ModelCall } from "./types.ts";

export type TextTurn = { role: "system" | "user" | "assistant"; content: string };
export type CallTurn = { content: string; replay?: Json; calls: (ModelCall & { result: string })[] };
export type Turn = TextTurn | CallTurn;

/** Puts each result with its call, as providers refuse a call or a result that stands alone. */
export function turnsOf(messages: Message[]): Turn[] {
  const turns: Turn[] = [];
  let unanswered: CallTurn["calls"] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      const call = unanswered.find(({ id }) => id === message.callId);
      unanswered = unanswered.filter((other) => other !== call);
      if (call) call.result = message.content || "(empty)";
      else turns.push({ role: "user", content: `The result of an earlier tool call: ${message.content}` });
    } else if (message.role === "assistant" && message.calls?.length) {
      unanswered = message.calls.map((call) => ({ ...call, result: "No result was recorded for this call." }));
      turns.push({ content: message.content, replay: message.replay, calls: unanswered });
    } else {
      turns.push({ role: message.role, content: message.content });
    }
  }
  return turns;
}

/** Chat templates want one leading system message, no empty message, and roles that take turns. */
export function alternate<T extends Turn>(turns: T[]): (T | TextTurn)[] {
  const merged: Turn[] = [];
  for (const turn of turns as Turn[]) {
    const last = merged.at(-1);
    const lastText = last && "role" in last ? last : undefined;
    if ("calls" in turn) merged.push(turn);
    else if (turn.content) {
      const role = turn.role === "system" && last && lastText?.role !== "system" ? "user" : turn.role;
      if (lastText?.role === role) lastText.content += `\n\n${turn.content}`;
      else merged.push({ role, content: turn.content });
    }
  }
  return merged as (T | TextTurn)[];
}

/** Adds to the end of the leading system message. */
export function withInstructions(messages: Message[], content: string): Message[] {
  const afterSystem = messages.findIndex(({ role }) => role !== "system");
  return messages.toSpliced(afterSystem < 0 ? messages.length : afterSystem, 0, { role: "system", content });
}
