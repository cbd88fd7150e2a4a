import { isObject } from "../../util/json.ts";
import { parseJson } from "../loose-json.ts";
import type { AssistantMessage, ModelTool } from "../types.ts";
import {
  callFromAction,
  callsFromJson,
  type FoundCall,
  findJsonCall,
  newCallId,
  unreadableCall,
} from "./text-calls.ts";
import type { TextSink } from "./text-filters.ts";

const LABEL = /^[ \t#*]{0,8}(thought|action input|action|observation|final answer)\*{0,2} ?[:：](?:\*\*)?[ \t]*/i;
const ANSWER_ACTION = /^\s*final answer\b:?/i;
const PLAN_FENCE = /^\s*`{3,}plan\b/;
const MAYBE_JSON_CALL = /^\s*(\{|\[\s*(\{|$)|`{3,}(json|text)?\s*$)/;
/** This much of a line is enough to tell whether it starts with a label. */
const TELLING_LENGTH = 28;

type Section = { label: string; text: string };

/**
 * Reads a reply in the text protocol as it streams. Prose, a plan and a final answer pass through. From the first
 * line that may be part of a call, text is held back until it is clear what it is.
 */
export class TextProtocolReader implements TextSink {
  calls: FoundCall[] = [];
  /** What the model wrote after "Thought:" ahead of its calls. */
  thought = "";
  readonly #next: TextSink;
  readonly #tools: ModelTool[];
  readonly #onThought: (text: string) => void;
  #state: "reading" | "answerAhead" | "passing" | "stopped" = "reading";
  #lineStart = "";
  #midLine = false;
  #sections: Section[] = [];
  #heldText = "";
  #wroteProse = false;

  constructor(next: TextSink, tools: ModelTool[], onThought: (text: string) => void) {
    this.#next = next;
    this.#tools = tools;
    this.#onThought = onThought;
  }

  /** True once the model has run on past its call, so the rest is not worth waiting for. */
  get stopped(): boolean {
    return this.#state === "stopped";
  }

  push(chunk: string): void {
    for (const piece of chunk.split(/(?<=\n)/)) {
      if (this.#state !== "reading" || this.#midLine) this.#take(piece);
      else {
        this.#lineStart += piece;
        if (!piece.endsWith("\n") && this.#lineStart.length < TELLING_LENGTH) continue;
        this.#beginLine();
      }
      if (piece) this.#midLine = !piece.endsWith("\n");
    }
  }

  end(): void {
    if (this.#lineStart) this.#beginLine();
    if (this.#state === "reading") this.#settle();
    this.#next.end();
  }

  #beginLine(): void {
    const line = this.#lineStart;
    this.#lineStart = "";
    const found = LABEL.exec(line);
    const label = found?.[1]?.toLowerCase();
    const rest = line.slice(found?.[0].length);
    const isPlan = PLAN_FENCE.test(line);
    if ((label === "observation" || label === "final answer" || isPlan) && this.#stopsHere(label)) return;
    if (label === "final answer" || isPlan) {
      this.#releaseBefore(isPlan);
      this.#state = isPlan ? "passing" : "answerAhead";
      this.#take(rest);
    } else if (label && label !== "observation") {
      this.#sections.push({ label, text: rest });
      this.#heldText += line;
    } else {
      if (label) this.#releaseBefore(false);
      if (this.#sections.length === 0 && MAYBE_JSON_CALL.test(line)) this.#sections.push({ label: "", text: "" });
      this.#take(line);
    }
  }

  #take(text: string): void {
    const section = this.#sections.at(-1);
    if (this.#state === "stopped") return;
    if (this.#state === "answerAhead") {
      if (text.trim()) this.#state = "passing";
      this.#next.push(text.trimStart());
    } else if (section) {
      section.text += text;
      this.#heldText += text;
    } else {
      this.#wroteProse ||= text.trim() !== "";
      this.#next.push(text);
    }
  }

  /** Whatever follows a call was written without its result, and so is made up. */
  #stopsHere(label: string | undefined): boolean {
    this.calls = this.#findCalls();
    const opensReply = !this.#wroteProse && this.#sections.length === 0;
    if (this.calls.length === 0 && label === "observation" && (opensReply || this.#inProtocol())) {
      this.calls = [unreadableCall("You wrote an Observation, but called no tool.")];
    }
    if (this.calls.length === 0) return false;
    this.thought = this.#thoughts();
    this.#state = "stopped";
    return true;
  }

  #releaseBefore(isPlan: boolean): void {
    const thought = this.#thoughts();
    if (!this.#inProtocol()) this.#next.push(this.#heldText);
    else if (isPlan) this.#next.push(`${thought}\n`);
    else if (thought) this.#onThought(thought);
    this.#sections = [];
    this.#heldText = "";
  }

  #settle(): void {
    if (this.#stopsHere(undefined)) return;
    const answer = this.#answerAsAction() ?? (this.#inProtocol() ? undefined : this.#heldText);
    if (answer !== undefined) this.#next.push(answer);
    else this.calls = [unreadableCall("The reply has neither an Action nor a Final Answer.")];
    if (this.calls.length > 0) this.thought = this.#thoughts();
  }

  /** Small models write "Action: Final Answer", with the answer after it, as its input, or in the thought. */
  #answerAsAction(): string | undefined {
    const start = this.#sections.findIndex(({ label, text }) => label === "action" && ANSWER_ACTION.test(text));
    if (start < 0) return undefined;
    const written = this.#sections.slice(start).map(({ text }) => text);
    const answer = written.join("").replace(ANSWER_ACTION, "").trim();
    const value = parseJson(answer);
    const fields = isObject(value) ? Object.values(value) : [value];
    if (fields.length === 1 && typeof fields[0] === "string") return fields[0];
    return (/^(none|n\/a|\{\}|)$/i.test(answer) ? this.#thoughts() : answer) || undefined;
  }

  /** An answer may have a line such as "Action: call the bank", but does not open with a Thought. */
  #inProtocol(): boolean {
    return this.#sections.some(({ label }) => label === "action input" || (label === "thought" && !this.#wroteProse));
  }

  #thoughts(): string {
    const thoughts = this.#sections.filter(({ label }) => label === "thought");
    return thoughts.map(({ text }) => text.split(/^[ \t]*(?:```|\{)/m, 1)[0]?.trim()).join("\n");
  }

  #findCalls(): FoundCall[] {
    const inProtocol = this.#inProtocol();
    return this.#sections.flatMap(({ label, text }, index) => {
      if (label === "action input") return [];
      const asJson = callsFromJson(text, this.#tools);
      if (label !== "action" || asJson.length > 0) return asJson;
      if (/^\W*(none|n\/a|no action)\b/i.test(text) || ANSWER_ACTION.test(text)) return [];
      const following = this.#sections[index + 1];
      const call = callFromAction(text, following?.label === "action input" ? following.text : undefined, this.#tools);
      const opensWithTool = !this.#wroteProse && this.#tools.some(({ name }) => name === call.name);
      return inProtocol || opensWithTool ? [call] : [];
    });
  }
}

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
