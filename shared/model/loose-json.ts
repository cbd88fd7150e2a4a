import { type Json, nestsDeeperThan, parseExactJson } from "../util/json.ts";
import { LIMITS } from "../util/limits.ts";

export function parseJson(text: string): Json | undefined {
  try {
    const value = parseExactJson(text);
    return nestsDeeperThan(value, LIMITS.jsonDepth) ? undefined : value;
  } catch {
    return undefined;
  }
}

/** Each outermost object or array in a text that may also hold prose. Undefined stands for one that is unreadable. */
export function* jsonValuesIn(text: string): Generator<Json | undefined> {
  let start = 0;
  let depth = 0;
  let quote = "";
  for (let index = 0; index < text.length; index++) {
    const char = text[index] as string;
    if (quote) {
      if (char === "\\") index++;
      else if (char === quote) quote = "";
    } else if (char === "{" || char === "[") {
      if (depth++ === 0) start = index;
    } else if (depth > 0 && (char === '"' || char === "'")) {
      quote = char;
    } else if (depth > 0 && (char === "}" || char === "]") && --depth === 0) {
      const closed = text.slice(start, index + 1);
      yield parseJson(closed) ?? repair(closed);
    }
  }
  if (depth > 0) yield undefined;
}

const TOKEN = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\p{L}_$][\p{L}\p{N}_$]*(\s*:)?|(?<![[{,\s])\s*,(?=\s*[\]}])/gsu;
const PYTHON_WORDS: Record<string, string> = { True: "true", False: "false", None: "null" };

/**
 * Reads the spellings of JavaScript and Python that have one meaning: single quotes, a raw line break in a string, a
 * bare key, a trailing comma, True, False and None. Anything else is for the model to correct.
 */
function repair(text: string): Json | undefined {
  return parseJson(
    text.replace(TOKEN, (token, colon?: string) => {
      if (/^["']/.test(token)) return `"${token.slice(1, -1).replace(/\\.|["\n\r\t]/gs, escapedForJson)}"`;
      if (colon) return `"${token.slice(0, -colon.length)}":`;
      if (token.endsWith(",")) return "";
      return Object.hasOwn(PYTHON_WORDS, token) ? (PYTHON_WORDS[token] as string) : token;
    }),
  );
}

function escapedForJson(piece: string): string {
  if (piece === "\\'") return "'";
  return piece.length === 1 ? JSON.stringify(piece).slice(1, -1) : piece;
}
