import { join } from "node:path";
import * as z from "zod";
import { parseCase, readJsonLines } from "./case.ts";
import type { Suite } from "./suite.ts";

const rowSchema = z.object({ id: z.string(), query: z.string(), file: z.string(), answers: z.array(z.string()) });

/** WikiTableQuestions: a question on one table, whose answer must be exact. */
export async function readWtq(folder: string): Promise<Suite> {
  const rows = await readJsonLines(join(folder, "dev.jsonl"), rowSchema);
  const cases = rows.map(({ id, query, file, answers }) =>
    parseCase({
      id,
      goal: `${query}\nQuery the table. The final answer is the bare value, or several on lines of their own, with no other words.`,
      files: [join(folder, file)],
      tools: ["sql", "read_file", "run_js"],
      expect: { exactly: answers },
    }),
  );
  return { cases, tools: [] };
}
