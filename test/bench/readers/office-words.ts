import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { extractText } from "../../../functions/execute/tools/files/extract.ts";
import { messageOf } from "../../../shared/util/errors.ts";

export type Comparison = { units: number; differences: string[]; refused?: string; referenceRefused?: string };

/** The references give plain text, so Errand's marks are taken off, and raised digits are lowered. */
function wordsOf(text: string): string[] {
  const plain = text.replace(/[\^_]\(([^()]*)\)/g, "$1").replace(/\*\*|~~|_|<\/?ins>/g, "");
  return plain.normalize("NFKC").match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Lists the words that a Python script finds more often than Errand. Errand reads more kinds of text, so not the reverse. */
export async function compareWords(path: string, python: string, script: URL): Promise<Comparison> {
  const [ours, theirs] = await Promise.allSettled([
    extractText(await readFile(path), { name: basename(path) }),
    promisify(execFile)(python, [fileURLToPath(script), path], { maxBuffer: 2 ** 28 }),
  ]);
  if (ours.status === "rejected" || theirs.status === "rejected") {
    return {
      units: 0,
      differences: [],
      refused: ours.status === "rejected" ? messageOf(ours.reason) : undefined,
      referenceRefused: theirs.status === "rejected" ? messageOf(theirs.reason).trim().split("\n").at(-1) : undefined,
    };
  }
  const expected = (JSON.parse(theirs.value.stdout) as string[]).flatMap(wordsOf);
  const missing = new Map<string, number>();
  for (const word of expected) missing.set(word, (missing.get(word) ?? 0) + 1);
  for (const word of wordsOf(ours.value.text)) missing.set(word, (missing.get(word) ?? 0) - 1);
  const differences = [...missing]
    .filter(([, count]) => count > 0)
    .map(([word, count]) => `lacks ${count} of "${word}"`);
  return { units: expected.length, differences };
}
