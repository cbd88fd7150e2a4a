import type { FileInfo } from "../../../../shared/config/tool.ts";
import { uniqueName } from "../../../../shared/util/unique-name.ts";
import { formatOf, splitName } from "../../formats/file/format.ts";

/** `rivals` are the other files with the same stem. */
export type TableFile = { file: FileInfo; stem: string; rivals: string[] };

function isPlainText({ name }: FileInfo): boolean {
  return splitName(name).extension === "txt";
}

export function mayHoldTables(file: FileInfo): boolean {
  return isPlainText(file) || ["csv", "json", "jsonl", "xlsx", "parquet"].includes(formatOf(file.name));
}

/**
 * A file replaces an earlier one of the same name. Of sales.csv and a later sales.xlsx, the first stays `sales` and
 * the second is `sales_xlsx`, so that making a file does not change what a plan's queries mean.
 */
export function tableFiles(files: FileInfo[]): TableFile[] {
  const current = [...new Map(files.filter(mayHoldTables).map((file) => [file.name, file])).values()]
    .sort((a, b) => Number(isPlainText(a)) - Number(isPlainText(b)))
    .map((file) => ({ file, ...splitName(file.name.normalize("NFC")) }));
  const taken = new Set<string>();
  return current.map(({ file, stem, extension }) => ({
    file,
    stem: uniqueName(taken.has(stem.toLowerCase()) ? `${stem}_${extension}` : stem, taken),
    rivals: current
      .filter(
        (other) => other.file !== file && !isPlainText(other.file) && other.stem.toLowerCase() === stem.toLowerCase(),
      )
      .map((other) => other.file.name),
  }));
}
