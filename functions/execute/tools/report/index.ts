import * as z from "zod";
import { reportFormatSchema } from "../../../../shared/config/task-settings.ts";
import { fileRefSchema } from "../../../../shared/task/schema.ts";
import { jsonObjectSchema } from "../../../../shared/util/validation.ts";
import type { BuiltinGroup, Tool } from "../builtin.ts";

const parameters = z.strictObject({
  title: z.string().trim().min(1).max(300),
  markdown: z.string().max(2_000_000),
  format: reportFormatSchema.optional(),
  data: jsonObjectSchema.optional().describe("{ name: rows }"),
});

export type ReportArguments = z.infer<typeof parameters>;

export const reportTools: BuiltinGroup = (config) => {
  const report: Tool<ReportArguments> = {
    name: "report",
    description:
      "Makes a document (html by default; in pptx each ## starts a slide) from Markdown with [^id] citations, where " +
      '~~~chart\\n{"type":"bar","data":"NAME","x":"COL","y":["COL"]}\\n~~~ and ~~~table\\n{"data":"NAME"}\\n~~~ ' +
      "show the rows of data: { NAME: rows }. Types: bar, line, area, pie, scatter. " +
      'Optional in a chart: "series":"COL" (splits by it), "stacked":true, "horizontal":true; in a table: "columns":["COL"]; ' +
      'in both: "title":"…", "source":"…", "percent":["COL"] (0.25 as 25%). xlsx and csv draw no charts.',
    parameters,
    returns: fileRefSchema,
    effect: "file",
    shown: config.search ? "always" : "when_routed",
    traits: { makes: "report", cues: ["files", "url", "database", "output", "native_calls"] },
    async run(args, context) {
      const { makeReport } = await import("./make-report.ts");
      return makeReport(args, config.theme ?? {}, context);
    },
  };
  return [report];
};
