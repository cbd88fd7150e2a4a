import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { promisify } from "node:util";
import { listed } from "../../../functions/execute/formats/file/wording.ts";
import { extractText } from "../../../functions/execute/tools/files/extract.ts";
import { messageOf } from "../../../shared/util/errors.ts";

type Comparison = { units: number; differences: string[]; refused?: string; referenceRefused?: string };

export const extensions = ["pdf"];

/** Chinese and Japanese have no spaces, so each character counts as a word. */
function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKC").replace(/\p{Cf}/gu, "");
  return (
    plain
      .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu, " $& ")
      .match(/[\p{L}\p{M}\p{N}]+(?:[.,]\p{N}+)*/gu) ?? []
  );
}

function without(words: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const word of others) counts.set(word, (counts.get(word) ?? 0) + 1);
  return words.filter((word) => {
    const count = counts.get(word) ?? 0;
    counts.set(word, count - 1);
    return count <= 0;
  });
}

/** Errand is built on PDFium, so the independent reader is Poppler's pdftotext. Words are compared page by page. */
export async function compare(path: string, _python: string): Promise<Comparison> {
  const [own, reference] = await Promise.allSettled([
    extractText(await readFile(path), { name: basename(path) }),
    promisify(execFile)("pdftotext", ["-layout", "-cropbox", path, "-"], { maxBuffer: 2 ** 28 }),
  ]);
  const refused = own.status === "rejected" ? messageOf(own.reason) : undefined;
  if (reference.status === "rejected")
    return { units: 0, differences: [], refused, referenceRefused: messageOf(reference.reason) };
  const pages = reference.value.stdout.split("\f").map(wordsOf);
  const units = pages.flat().length;
  if (own.status === "rejected")
    return { units, differences: [], refused, referenceRefused: units ? undefined : "no text" };
  const differences = pages.flatMap((expected, index) => {
    const found = wordsOf(own.value.pages?.[index] ?? "");
    return Object.entries({ lacks: without(expected, found), adds: without(found, expected) })
      .filter(([, words]) => words.length)
      .map(([verb, words]) => `page ${index + 1} ${verb} ${listed(words, 25)}`);
  });
  return { units, differences };
}
