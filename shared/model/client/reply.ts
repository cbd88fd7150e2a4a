import { ErrandError } from "../../util/errors.ts";
import type { JsonObject } from "../../util/json.ts";
import { aliasOf } from "../alias.ts";
import { type Endpoint, labelOf } from "../endpoint.ts";
import type { RawReply } from "../protocol.ts";
import type { Ask, AssistantMessage, ModelCall } from "../types.ts";
import type { Replay } from "./history.ts";
import { quirksOf } from "./request.ts";
import { callFromTag, callWith, newCallId, UNKNOWN_TOOL } from "./text-calls.ts";
import { CallTagFilter, type TextSink, THOUGHT_END, ThoughtFilter } from "./text-filters.ts";
import { TextProtocolReader } from "./text-reader.ts";

/** Far past any model's output limit, for a server that never stops. */
const MAX_REPLY_LENGTH = 2_000_000;

/** One reply as it streams: chunks in, the caller's callbacks as it goes, and a message at the end. */
export class Reply {
  readonly raw: RawReply;
  readonly #endpoint: Endpoint;
  readonly #ask: Ask;
  readonly #earlierCalls: ModelCall[];
  readonly #thoughts: ThoughtFilter;
  readonly #tags: CallTagFilter | undefined;
  readonly #reader: TextProtocolReader | undefined;
  #content = "";
  #openedInThought = false;

  constructor(endpoint: Endpoint, ask: Ask, raw: RawReply, textProtocol: boolean) {
    const { tools = [], messages, onText, onReasoning } = ask;
    this.#endpoint = endpoint;
    this.#ask = ask;
    this.raw = raw;
    this.#earlierCalls = messages.flatMap((message) => (message.role === "assistant" && message.calls) || []);
    const onThought = (text: string): void => onReasoning?.(text);
    const visible: TextSink = {
      push: (text) => {
        this.#content += text;
        if (text) onText?.(text);
      },
      end() {},
    };
    if (textProtocol && !ask.format && tools.length + this.#earlierCalls.length > 0) {
      this.#reader = new TextProtocolReader(visible, tools, onThought);
    }
    if (tools.length > 0) this.#tags = new CallTagFilter(this.#reader ?? visible);
    const mayQuoteTag = messages.some(({ content }) => content.includes(THOUGHT_END));
    const expected = quirksOf(endpoint).has("opensInThought");
    this.#thoughts = new ThoughtFilter(this.#tags ?? this.#reader ?? visible, {
      onThought,
      isAskedFor: (tag) => messages.some(({ role, content }) => role !== "tool" && content.includes(tag)),
      unopened: mayQuoteTag && !expected ? "ignore" : expected || !onText ? "hold" : "watch",
      onUnopened: (tooLate) => this.#noteUnopenedThought(tooLate),
    });
  }

  /** Whether the rest of the stream is of no use. */
  get isOver(): boolean {
    return this.#reader?.stopped === true || this.raw.written.length > MAX_REPLY_LENGTH;
  }

  get isCutOff(): boolean {
    return !this.#reader?.stopped && (this.raw.finish === "length" || this.raw.written.length > MAX_REPLY_LENGTH);
  }

  /** Whether the model wrote anything but thinking. */
  get hasSubstance(): boolean {
    return this.#content !== "" || this.raw.calls.length > 0;
  }

  /** Returns whether the chunk carried any of the reply. */
  add(chunk: unknown): boolean {
    const delta = this.raw.add(chunk);
    if (delta?.reasoning) this.#ask.onReasoning?.(delta.reasoning);
    if (delta?.content) this.#thoughts.push(delta.content);
    return delta !== undefined;
  }

  finish(): AssistantMessage {
    this.#thoughts.end();
    if (!this.#openedInThought) quirksOf(this.#endpoint).delete("opensInThought");
    const { calls, extras } = this.#calls();
    if (calls.length === 0) return { role: "assistant", content: this.#content };
    const content = (this.#content + (this.#reader?.thought ?? "")).trim();
    const { fields } = this.raw;
    if (Object.keys({ ...fields, ...extras }).length === 0) return { role: "assistant", content, calls };
    const replay: Replay = { endpoint: this.#endpoint.id, fields, calls: extras };
    return { role: "assistant", content, calls, replay };
  }

  #calls(): { calls: ModelCall[]; extras: JsonObject } {
    const native = this.raw.calls.filter(({ name, args }) => name || args);
    const written = this.#reader?.stopped ? this.#reader.calls : this.#tags?.blocks.map(callFromTag);
    const found = native.length
      ? native.map(({ name, args }) => callWith(name || UNKNOWN_TOOL, args))
      : ((written?.length ? written : this.#reader?.calls) ?? []);
    if (found.length === 0) return { calls: [], extras: {} };

    const known = [...this.#earlierCalls, ...(this.#ask.tools ?? [])];
    const realNames = new Map(known.map(({ name }) => [aliasOf(name), name]));
    const usedIds = new Set(this.#earlierCalls.map(({ id }) => id));
    const extras: JsonObject = {};
    const calls = found.map((call, index) => {
      const given = native[index]?.id;
      const id = given && !usedIds.has(given) ? given : newCallId();
      usedIds.add(id);
      const extra = native[index]?.extra;
      if (extra) extras[id] = extra;
      return { id, ...call, name: realNames.get(call.name) ?? call.name };
    });
    return { calls, extras };
  }

  #noteUnopenedThought(tooLate: boolean): void {
    this.#openedInThought = true;
    quirksOf(this.#endpoint).add("opensInThought");
    if (!tooLate) return;
    const message = `The model ${labelOf(this.#endpoint)} sent its thinking as text, so the reply is void. Turn on the server's reasoning parser.`;
    throw new ErrandError("model_interrupted", message, { retryable: true });
  }
}
