import { randomUUID } from "node:crypto";
import type { BuiltinContext } from "../../functions/execute/tools/builtin.ts";
import type { FileArgument, FileInfo, TaskFiles } from "../../shared/config/tool.ts";
import type { Source } from "../../shared/task/schema.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { safeFileName } from "../../shared/util/file-name.ts";
import type { Json } from "../../shared/util/json.ts";
import { suggestNames } from "../../shared/util/near-names.ts";

export type StoredFile = FileInfo & { bytes: Uint8Array; readonly text: string };

export type TestContext = BuiltinContext & {
  noted: string[];
  sourced: (Source & { text: string })[];
  written: StoredFile[];
};

type Options = {
  files?: Record<string, Uint8Array | string>;
  secrets?: Record<string, string>;
  llm?: BuiltinContext["llm"];
  /** The finished steps' results, as `evidence()` gives them. */
  results?: Json[];
  signal?: AbortSignal;
};

function storedFile(name: string, content: Uint8Array | string): StoredFile {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  return {
    id: randomUUID(),
    name,
    size: bytes.length,
    bytes,
    get text() {
      return new TextDecoder().decode(bytes);
    },
  };
}

/** A context for calling a built-in's `run` directly. Sources get the ids s1, s2 and so on. */
export function toolContext(options: Options = {}): TestContext {
  const given = Object.entries(options.files ?? {}).map(([name, content]) => storedFile(name, content));
  const written: StoredFile[] = [];
  const noted: string[] = [];
  const sourced: TestContext["sourced"] = [];

  const info = ({ id, name, size }: FileInfo): FileInfo => ({ id, name, size });
  const lookUp = (file: FileArgument): StoredFile => {
    const all = [...given, ...written];
    const wanted = typeof file === "string" ? file : (file.id ?? file.name ?? "");
    const found = all.findLast(({ id, name }) => id === wanted || name === wanted);
    if (found) return found;
    const names = all.map(({ name }) => name);
    throw new ErrandError("file_not_found", `There is no file named ${wanted}.${suggestNames(wanted, names)}`);
  };
  const files: TaskFiles = {
    list: () => [...given, ...written].map(info),
    find: (file) => info(lookUp(file)),
    read: async (file) => lookUp(file).bytes,
    async write(name, content) {
      const file = storedFile(safeFileName(name), content);
      written.push(file);
      return { id: file.id, name: file.name };
    },
  };
  const secret = async (name: string): Promise<string> => {
    const value = options.secrets?.[name];
    if (value === undefined) throw new ErrandError("missing_secret", `The secret ${name} is not set.`);
    return value;
  };

  return {
    user: "tester",
    context: null,
    signal: options.signal ?? new AbortController().signal,
    idempotencyKey: randomUUID(),
    files,
    secret,
    reveal: async (text) => (typeof text === "string" ? text : secret(text.secret)),
    llm: options.llm ?? (() => Promise.reject(new ErrandError("no_model", "This test has no model."))),
    evidence: async () => ({ sources: sourced, results: options.results ?? [] }),
    tableLoads: async () => [],
    note: (text) => void noted.push(text),
    source({ title, url, text = "" }) {
      const id = `s${sourced.length + 1}`;
      sourced.push({ id, title, ...(url ? { url } : {}), text });
      return id;
    },
    noted,
    sourced,
    written,
  };
}
