import type { FileRef, TaskFiles } from "../../../../shared/config/tool.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { safeFileName } from "../../../../shared/util/file-name.ts";

const NOT_TEXT = /\.(pdf|docx?|pptx?|xlsx?|parquet|gz|zip|png|jpe?g)$/i;

export async function writeText(name: string, text: string, files: TaskFiles): Promise<FileRef> {
  const safeName = safeFileName(name);
  if (NOT_TEXT.test(safeName)) {
    throw new ErrandError(
      "bad_arguments",
      `write_file saves plain text, so ${safeName} would not open. Use report for docx, pptx and xlsx, or a name that ends in .txt, .md, .csv or .json.`,
    );
  }
  return files.write(safeName, text);
}
