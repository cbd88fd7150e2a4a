import { styleText } from "node:util";
import { messageOf } from "../../../shared/util/errors.ts";

type Style = Parameters<typeof styleText>[0];

const CONTROLS = /[^\P{Cc}\n\t]/gu;
/** Also what reorders or hides text, for where a person must see exactly what is there. */
const CONTROLS_AND_INVISIBLES = /[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}]/gu;
const CLEAR_LINE = "\r\x1b[K";

let status = "";
let held: string[] | undefined;

/** Spelt as JSON spells them, so that JSON stays valid and equal. */
export function spellOut(character: string): string {
  return character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Text from a tool, a model or a file, made unable to control the terminal. */
export function safe(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(CONTROLS, spellOut);
}

export function exact(text: string): string {
  return text.replace(CONTROLS_AND_INVISIBLES, spellOut);
}

export function oneLine(text: string): string {
  return safe(text.replace(/\s+/g, " ").trim()).replace(/\p{Bidi_Control}/gu, spellOut);
}

export function indent(text: string, margin = "  "): string {
  return text.replace(/^(?=.)/gm, margin);
}

export function isLive(): boolean {
  return process.stderr.isTTY === true && process.env.TERM !== "dumb";
}

export function paint(style: Style, text: string): string {
  return isLive() && process.stderr.hasColors() ? styleText(style, text, { validateStream: false }) : text;
}

export function errorLine(error: unknown): string {
  return `${paint("red", "error:")} ${oneLine(messageOf(error))}`;
}

/** To stderr, which carries all but the result. The caller has made the text safe. */
export function say(text = ""): void {
  if (held) held.push(text);
  else process.stderr.write(status ? `${CLEAR_LINE}${text}\n${status}` : `${text}\n`);
}

/** To stdout, which carries only the result. */
export function print(text: string): void {
  process.stdout.write(`${safe(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** One line under all the others, redrawn in place. Wrapping is off while it is drawn, so it never takes two. */
export function setStatus(text: string): void {
  if (!isLive() || held || !(text || status)) return;
  status = text && `\x1b[?7l${text}\x1b[?7h`;
  process.stderr.write(CLEAR_LINE + status);
}

/** Keeps other lines back while a person reads and types. */
export async function withTerminalHeld<T>(use: () => Promise<T>): Promise<T> {
  setStatus("");
  const lines: string[] = [];
  held = lines;
  try {
    return await use();
  } finally {
    held = undefined;
    for (const line of lines) say(line);
  }
}

export function duration(ms: number): string {
  if (ms >= 120_000) return `${Math.round(ms / 60_000)} min`;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

function shellWord(text: string): string {
  return /^[\w./:@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** How this user would type a command: in a clone, `errand` is not on the path. */
export function commandLine(...words: string[]): string {
  const { npm_command: npm, npm_package_name: project } = process.env;
  const program = npm === "exec" ? "npx errand" : project === "errand" ? "npm run errand --" : "errand";
  return exact([program, ...words.map(shellWord)].join(" "));
}
