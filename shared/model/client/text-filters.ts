/** A stage that text passes through as it streams. */
export type TextSink = { push(text: string): void; end(): void };

/** How many characters at the end of `text` could be the start of `tag`. */
function partialTagLength(text: string, tag: string): number {
  const start = text.lastIndexOf("<");
  return start >= 0 && tag.startsWith(text.slice(start)) ? text.length - start : 0;
}

const THOUGHT_START = "<think>";
const THOUGHT_TAGS = [THOUGHT_START, "<thinking>", "<thought>", "<reasoning>"];
export const THOUGHT_END = "</think>";

type ThoughtOptions = {
  onThought(text: string): void;
  /** Whether the request names a tag. The reply may then have been asked to use it. */
  isAskedFor(tag: string): boolean;
  /**
   * Some chat templates write the opening tag themselves, so only `</think>` shows that the text so far was
   * thinking. "hold" keeps text back until that is known, and "watch" lets it through.
   */
  unopened: "hold" | "watch" | "ignore";
  /** `tooLate` is true when some of that thinking was already passed on as text. */
  onUnopened(tooLate: boolean): void;
};

/** Takes a leading thinking block out of the text. */
export class ThoughtFilter implements TextSink {
  readonly #next: TextSink;
  readonly #options: ThoughtOptions;
  #state: "start" | "thought" | "unsure" | "gap" | "text" = "start";
  #closing = THOUGHT_END;
  #pending = "";
  #held = "";
  #passedOn = false;
  #lastChar = "";

  constructor(next: TextSink, options: ThoughtOptions) {
    this.#next = next;
    this.#options = options;
  }

  push(chunk: string): void {
    const text = this.#pending + chunk;
    this.#pending = "";
    if (this.#state === "start") this.#start(text.trimStart());
    else if (this.#state === "thought") this.#thought(text);
    else if (this.#state === "unsure") this.#unsure(text);
    else if (this.#state === "text") this.#next.push(text);
    else if (text.trim()) this.#enter("text", text.trimStart());
  }

  end(): void {
    if (this.#state !== "thought") this.#next.push(this.#held + this.#pending);
    this.#next.end();
  }

  #enter(state: "thought" | "unsure" | "gap" | "text", text: string): void {
    this.#state = state;
    this.push(text);
  }

  #start(text: string): void {
    const tag = THOUGHT_TAGS.find((tag) => text.startsWith(tag));
    if (tag && (tag === THOUGHT_START || !this.#options.isAskedFor(tag))) {
      this.#closing = tag.replace("<", "</");
      this.#enter("thought", text.slice(tag.length));
    } else if (THOUGHT_TAGS.some((tag) => tag.startsWith(text))) this.#pending = text;
    else this.#enter(this.#options.unopened === "ignore" ? "text" : "unsure", text);
  }

  #thought(text: string): void {
    const end = text.indexOf(this.#closing);
    const thought = end < 0 ? this.#settled(text) : text.slice(0, end);
    if (thought) this.#options.onThought(thought);
    if (end >= 0) this.#enter("gap", text.slice(end + this.#closing.length));
  }

  #unsure(text: string): void {
    const [, quote, tag] = /([`"']?)(<\/?think>)/.exec(this.#lastChar + text) ?? [];
    const settled = tag ? text : this.#settled(text);
    const all = this.#held + settled;
    this.#lastChar = settled.at(-1) ?? this.#lastChar;
    this.#held = "";
    if (tag === THOUGHT_END && !quote) {
      this.#options.onUnopened(this.#passedOn);
      this.#enter("thought", all);
    } else if (tag) {
      // A tag in quotes, or an opening tag this late, is being talked about.
      this.#enter("text", all);
    } else if (this.#options.unopened === "hold") {
      this.#held = all;
    } else {
      this.#passedOn ||= all !== "";
      this.#next.push(all);
    }
  }

  /** Keeps back what may be the first half of a tag. */
  #settled(text: string): string {
    const length = text.length - (partialTagLength(text, this.#closing) || partialTagLength(text, "<think>"));
    this.#pending = text.slice(length);
    return text.slice(0, length);
  }
}

const CALL_TAG = "<tool_call>";
const OPENING_CHARS = 40;

/**
 * Takes out `<tool_call>{…}</tool_call>` blocks that the server did not parse, and all that follows them.
 * One in an answer's code span or fence is an example, and stays.
 */
export class CallTagFilter implements TextSink {
  /** The text inside each block, once the reply has ended. */
  blocks: string[] = [];
  readonly #next: TextSink;
  #pending = "";
  #inCalls = false;
  #backticks = 0;
  #opening = "";

  constructor(next: TextSink) {
    this.#next = next;
  }

  push(chunk: string): void {
    this.#pending += chunk;
    if (this.#inCalls) return;
    const text = this.#pending;
    const found = /<tool_call>\s{0,20}(\{|$)/.exec(text);
    const length = found?.index ?? text.length - partialTagLength(text, CALL_TAG);
    this.#pending = text.slice(length);
    this.#pass(text.slice(0, length));
    if (found?.[1] !== "{") return;
    // A reply that is nothing but a fenced call is still a call.
    this.#inCalls = this.#backticks % 2 === 0 || /^\s*```\w*\s*$/.test(this.#opening);
    if (this.#inCalls) return;
    this.#pending = this.#pending.slice(CALL_TAG.length);
    this.#pass(CALL_TAG);
    this.push("");
  }

  #pass(text: string): void {
    this.#backticks += text.split("`").length - 1;
    if (this.#opening.length < OPENING_CHARS) this.#opening += text;
    this.#next.push(text);
  }

  end(): void {
    if (!this.#inCalls) this.#next.push(this.#pending);
    else {
      const [real = ""] = this.#pending.split(/<\/tool_call>\s*(?:<tool_response>|Observation:)/, 1);
      this.blocks = real.split(CALL_TAG).slice(1);
    }
    this.#next.end();
  }
}
