import { type Comparison, compareWords } from "./office-words.ts";

export const extensions: string[] = ["docx"];

export function compare(path: string, python: string): Promise<Comparison> {
  return compareWords(path, python, new URL("documents.py", import.meta.url));
}
