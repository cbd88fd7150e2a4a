import { FenceBody } from "./fence-body.ts";

export type ReplyPart = { kind: "prose"; text: string } | { kind: "plan"; text: string } | { kind: "plan_end" };

/** A fence marker at the end of a line, with its tag. */
const FENCE = /(?<![`~])(`{3,}|~{3,})[ \t]*([^`~\s][^`~\n]*)?\r?\n$/;
/** The end of an unfinished line that may yet become a plan's opener. */
const MAYBE_OPENER = /(?<![`~])(?:[`~]{1,2}|[`~]{3,}[ \t]*(?:p|pl|pla|plan[ \t]*\r?)?)$/i;

/** Splits a streaming reply into prose and the body of its first `plan` fence. What follows that fence is dropped. */
export class ReplyReader {
  /** The current line of prose: what has been given out, and what is held back. */
  private shown = "";
  private held = "";
  /** The markers of the other fences that the prose is inside. */
  private readonly fences: string[] = [];
  private body?: FenceBody;

  push(chunk: string): ReplyPart[] {
    let prose = "";
    let start = 0;
    while (!this.body && start < chunk.length) {
      const end = chunk.indexOf("\n", start) + 1 || chunk.length;
      prose += this.readProse(chunk.slice(start, end));
      start = end;
    }
    return [...proseParts(prose), ...this.readPlan(chunk.slice(start), false)];
  }

  end(): ReplyPart[] {
    const { held } = this;
    this.held = "";
    return [...proseParts(held), ...this.readPlan("", true)];
  }

  private readPlan(chunk: string, ended: boolean): ReplyPart[] {
    if (!this.body || this.body.closed) return [];
    const text = this.body.read(chunk, ended);
    const parts: ReplyPart[] = text ? [{ kind: "plan", text }] : [];
    return this.body.closed ? [...parts, { kind: "plan_end" }] : parts;
  }

  /** Takes a piece of one line, and gives what can be shown. */
  private readProse(piece: string): string {
    const text = this.held + piece;
    if (!text.endsWith("\n")) {
      this.held = this.fences.length ? "" : (MAYBE_OPENER.exec(text)?.[0] ?? "");
      const free = text.slice(0, text.length - this.held.length);
      this.shown += free;
      return free;
    }
    const line = this.shown + text;
    this.shown = this.held = "";
    const [match, marker, rest = ""] = FENCE.exec(line) ?? [];
    if (!match || !marker) return text;
    const before = line.slice(0, -match.length).trim();
    const tag = rest.trim().toLowerCase();
    if (tag === "plan" && !this.fences.length && !before.startsWith(">")) {
      this.body = new FenceBody(marker);
      return text.slice(0, -match.length);
    }
    if (!before.startsWith(">")) this.trackFence(marker, tag, before === "");
    return text;
  }

  private trackFence(marker: string, tag: string, startsLine: boolean): void {
    const open = this.fences.at(-1);
    if (open === undefined) {
      if (startsLine || /^[\w+-]+$/.test(tag)) this.fences.push(marker);
    } else if (marker.startsWith(open)) {
      // Models nest fences of one length, which Markdown does not allow.
      if (!tag) this.fences.pop();
      else if (startsLine) this.fences.push(marker);
    }
  }
}

function proseParts(text: string): ReplyPart[] {
  return text ? [{ kind: "prose", text }] : [];
}
