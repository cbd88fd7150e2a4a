/** One way to write a value. In base64, a character at either end may hold bits of both the value and its neighbour. */
export type Form = { text: string; encoding?: "base64" | "hex"; before?: number; after?: number };

const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

const wellFormed = (text: string): string => Buffer.from(text).toString();
const forJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const forUrl = (text: string): string => encodeURIComponent(wellFormed(text));
const forHtml = (text: string): string => text.replace(/[&<>"]/g, (char) => HTML_ENTITIES[char] as string);
const hexOf = (char: string, digits: number): string => char.charCodeAt(0).toString(16).padStart(digits, "0");
const withUnicodeEscapes = (text: string, chars: RegExp): string =>
  forJson(text).replace(chars, (char) => `\\u${hexOf(char, 4)}`);

/** Libraries differ in which characters they escape. */
function escapedForms(value: string): string[] {
  const strictUrl = forUrl(value).replace(/[!'()*]/g, (char) => `%${hexOf(char, 2).toUpperCase()}`);
  const inUrls = [
    forUrl(value),
    encodeURI(wellFormed(value)),
    strictUrl,
    strictUrl.replaceAll("%2F", "/"),
    strictUrl.replaceAll("%20", "+"),
    new URLSearchParams({ v: value }).toString().slice(2),
  ];
  return [
    ...inUrls,
    ...inUrls.map((text) => text.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase())),
    forJson(value),
    forJson(value).replaceAll("/", "\\/"),
    withUnicodeEscapes(value, /[^ -~]/g),
    withUnicodeEscapes(value, /[&<>]/g),
    ...["'", "&#39;", "&#x27;"].map((apostrophe) => forHtml(value).replaceAll("'", apostrophe)),
    // Markdown
    value.replace(/[\\`*_[\]<>|~]/g, "\\$&"),
  ];
}

/** Base64 writes three bytes at a time, so a value has three spellings, by how many bytes come before it. */
function base64Forms(bytes: Buffer): Form[] {
  return [0, 1, 2].flatMap((offset) => {
    const bits = (offset + bytes.length) * 8;
    const whole = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    const core = whole.slice(Math.ceil((offset * 8) / 6), Math.floor(bits / 6));
    const spellings = /[+/]/.test(core) ? [core, core.replaceAll("+", "-").replaceAll("/", "_"), forUrl(core)] : [core];
    return spellings.map((text): Form => ({ text, encoding: "base64", before: +(offset > 0), after: +(bits % 6 > 0) }));
  });
}

/** A value as it is, and in each ordinary encoding. */
export function formsOf(value: string): Form[] {
  const bytes = Buffer.from(value);
  const hex = bytes.toString("hex");
  const escaped = /^[a-z0-9-]*$/i.test(value) ? [] : [...new Set(escapedForms(value))];
  const texts = new Set([value, ...escaped.flatMap((text) => [text, forJson(text), forUrl(text)])]);
  return [
    ...[...texts].map((text) => ({ text })),
    ...[hex, hex.toUpperCase()].map((text): Form => ({ text, encoding: "hex" })),
    ...base64Forms(bytes),
    // `btoa` writes one byte for each character.
    ...(/[\u0080-\u00ff]/.test(value) ? base64Forms(Buffer.from(value, "latin1")) : []),
  ];
}
