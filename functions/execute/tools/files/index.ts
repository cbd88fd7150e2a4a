import * as z from "zod";
import type { BuiltinGroup, Tool } from "../builtin.ts";

const readParameters = z.object({
  name: z.union([z.string(), z.object({ id: z.string().optional(), name: z.string().optional() })]),
  page: z.int().positive().optional(),
  search: z.string().max(500).optional(),
  encoding: z.string().optional(),
});
export type ReadArguments = z.infer<typeof readParameters>;

const readResult = z.object({
  text: z.string(),
  source: z.string(),
  pages: z.number(),
  more: z.string().optional(),
  notes: z.array(z.string()),
});
export type ReadResult = z.infer<typeof readResult>;

const readFile: Tool<ReadArguments> = {
  name: "read_file",
  description: "Reads a file (PDF, Word, slides, HTML, text) whole, or one page, or the passages that match a search.",
  parameters: readParameters,
  returns: readResult,
  effect: "read",
  shown: "with_files",
  traits: { reads: "documents" },
  run: async (args, context) => (await import("./read.ts")).readDocument(args, context),
};

const writeParameters = z.object({ name: z.string().min(1), text: z.string() });

const writeFile: Tool<z.infer<typeof writeParameters>> = {
  name: "write_file",
  description: "Saves text as a file; a CSV or JSON file becomes a table for sql.",
  parameters: writeParameters,
  returns: z.object({ id: z.string(), name: z.string() }),
  effect: "file",
  shown: "when_routed",
  traits: { makes: "file" },
  run: async ({ name, text }, context) => (await import("./write.ts")).writeText(name, text, context.files),
};

export const fileTools: BuiltinGroup = () => [readFile, writeFile];
