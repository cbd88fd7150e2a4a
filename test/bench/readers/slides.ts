import { type Comparison, compareWords } from "./office-words.ts";

export const extensions: string[] = ["pptx"];

export function compare(path: string, python: string): Promise<Comparison> {
  return compareWords(path, python, new URL("slides.py", import.meta.url));
}
