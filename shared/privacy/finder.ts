import { type Form, formsOf } from "./encodings.ts";

/** The shortest value that can be looked for. */
export const SHORTEST_VALUE = 4;

const FILTER_BITS = 16;
/** Enough of an encoded text, on each side of a match, to decode its neighbours. */
const SURROUNDINGS = 8;

type KnownForm = Form & { value: string; isShort: boolean };

/** Finds known values in text, in any of their encodings, in one pass however many values there are. */
export class ValueFinder {
  private readonly forms = new Map<string, KnownForm>();
  /** The lengths of the forms, longest first, by the hash of how they open. */
  private readonly lengths = new Map<number, number[]>();
  private readonly endings = new Set<number>();
  private filter?: Uint8Array;

  add(value: string): void {
    this.filter ??= new Uint8Array(2 ** FILTER_BITS);
    const isShort = value.length < 8 || /^(?:\d{1,15}|[a-z]{1,15})$/i.test(value);
    for (const form of formsOf(value)) {
      const { text } = form;
      if (form.text !== value && this.forms.has(text)) continue;
      this.forms.set(text, { ...form, value, isShort });
      const opening = hashAt(text, 0);
      const lengths = this.lengths.get(opening) ?? [];
      if (!lengths.includes(text.length)) lengths.push(text.length);
      lengths.sort((a, b) => b - a);
      this.lengths.set(opening, lengths);
      this.filter[opening >>> (30 - FILTER_BITS)] = 1;
      this.endings.add(hashAt(text, text.length - SHORTEST_VALUE) ^ text.length);
    }
  }

  replace(text: string, change: (value: string, found: string) => string): string {
    const { filter } = this;
    if (!filter) return text;
    let changed = "";
    let done = 0;
    for (let at = 0; at <= text.length - SHORTEST_VALUE; at++) {
      const opening = hashAt(text, at);
      const form = filter[opening >>> (30 - FILTER_BITS)] ? this.formAt(text, at, opening) : undefined;
      if (!form) continue;
      const [start, end] = extentOf(form, text, at, done);
      changed += text.slice(done, start) + change(form.value, text.slice(start, end));
      done = end;
      at = end - 1;
    }
    return changed + text.slice(done);
  }

  private formAt(text: string, at: number, opening: number): KnownForm | undefined {
    for (const length of this.lengths.get(opening) ?? []) {
      const end = at + length;
      if (end > text.length || !this.endings.has(hashAt(text, end - SHORTEST_VALUE) ^ length)) continue;
      const form = this.forms.get(text.slice(at, end));
      if (form && (!form.isShort || isNoCoincidence(form, text, at, end))) return form;
    }
    return undefined;
  }
}

/** Thirty bits, which V8 keeps unboxed, of the four characters from `at`. */
function hashAt(text: string, at: number): number {
  const packed =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24);
  return Math.imul(packed, 0x9e3779b1) >>> 2;
}

function extentOf(form: Form, text: string, at: number, from: number): [number, number] {
  const end = at + form.text.length;
  if (form.encoding !== "base64") return [at, end];
  const head = form.before && at > from && /[\w+/-]/.test(text.charAt(at - 1)) ? 1 : 0;
  const tail = form.after ? (/^[\w+/-]={0,2}/.exec(text.slice(end, end + 3))?.[0].length ?? 0) : 0;
  return [at - head, end + tail];
}

/** A short value counts only where it stands whole, in the text or in what the text decodes to. */
function isNoCoincidence({ value, encoding }: KnownForm, text: string, start: number, end: number): boolean {
  if (!encoding) return standsWhole(text, start, end);
  const digit = encoding === "hex" ? "[0-9a-fA-F]" : "[\\w+/-]";
  const before = new RegExp(`${digit}*$`).exec(text.slice(Math.max(0, start - SURROUNDINGS), start))?.[0];
  const after = new RegExp(`^${digit}*`).exec(text.slice(end, end + SURROUNDINGS))?.[0];
  const around = before + decodeURIComponent(text.slice(start, end)) + after;
  return [0, 1, 2, 3].some((skipped) =>
    (["utf8", "latin1"] as const).some((charset) => {
      const decoded = Buffer.from(around.slice(skipped), encoding).toString(charset);
      const at = decoded.indexOf(value);
      return at >= 0 && standsWhole(decoded, at, at + value.length);
    }),
  );
}

// Chinese and Japanese put no space between words, so their letters do not make a word longer.
const WORD = "[\\d\\p{Script=Latin}\\p{Script=Cyrillic}\\p{Script=Greek}]";
const JOINED = new RegExp(`^${WORD}{2}$`, "u");
const ENDS_IN_ESCAPE = /(?:\\[nrt]|\\u[0-9a-f]{4}|%[0-9a-f]{2})$/i;

function standsWhole(text: string, start: number, end: number): boolean {
  const around = (at: number, left: number, right: number): string => text.slice(Math.max(0, at - left), at + right);
  const joinsLeft = JOINED.test(around(start, 1, 1)) && !ENDS_IN_ESCAPE.test(around(start, 6, 0));
  const isInDecimal = /^\d\.\d$/.test(around(start, 2, 1)) || /^\d\.\d$/.test(around(end, 1, 2));
  return !joinsLeft && !JOINED.test(around(end, 1, 1)) && !isInDecimal;
}
