import type { FileArgument, FileInfo, NewSource, TaskFiles } from "../../../shared/config/tool.ts";
import { ErrandError } from "../../../shared/errors.ts";
import { fingerprint } from "../../../shared/json.ts";
import { suggestNames } from "../../../shared/near-names.ts";
import { askOnce } from "../../../shared/planning/metering.ts";
import { fileBlob, fileUse, saveFile } from "../../../shared/store/files.ts";
import { revealFrom } from "../../../shared/store/secrets.ts";
import { putItem } from "../../../shared/store/table.ts";
import { readBlob } from "../../../shared/store/values.ts";
import { filesAtHand } from "../../../shared/task/conversation.ts";
import { evidenceOf } from "../../../shared/task/evidence.ts";
import type { TaskRecord } from "../../../shared/task/records.ts";
import type { Shift } from "../../../shared/task/shift.ts";
import { clip } from "../../../shared/text.ts";
import type { BuiltinContext } from "../tools/builtin.ts";
import { callerOf } from "./gate.ts";
import type { Scope } from "./types.ts";

const MOST_SOURCE_LENGTH = 2_000_000;

/** `made` gathers what is written, for the caller to record. */
export async function taskFiles({ services, journal, turns }: Shift, made: FileInfo[] = []): Promise<TaskFiles> {
  const earlier = await turns();
  const list = (): FileInfo[] =>
    [...filesAtHand(journal.state, earlier), ...made].map(({ id, name, size }) => ({ id, name, size }));
  const find = (file: FileArgument): FileInfo => {
    const wanted = typeof file === "string" ? file : (file.id ?? file.name ?? "");
    const files = list();
    const found = files.findLast(({ id, name }) => id === wanted || name === wanted);
    if (found) return found;
    const hint =
      suggestNames(
        wanted,
        files.map(({ name }) => name),
      ) || " The task has no files.";
    throw new ErrandError("unknown_file", `There is no file called ${wanted}.${hint}`);
  };
  return {
    list,
    find,
    read: async (file) => readBlob(services.blobs, fileBlob(find(file).id)),
    async write(name, content) {
      const safe = typeof content === "string" ? (await journal.redact()).text(content) : content;
      const file = await saveFile(services, journal.state.task.user, name, safe);
      await putItem(services.table, fileUse(file.id, journal.taskId));
      made.push(file);
      return { id: file.id, name: file.name };
    },
  };
}

/** What a tool is handed. Its files, sources and notes are recorded with its result, so a crash leaves none half-told. */
export async function toolContext(
  shift: Shift,
  scope: Scope,
  facts: Pick<BuiltinContext, "signal" | "idempotencyKey">,
): Promise<{ context: BuiltinContext; records(): Promise<TaskRecord[]> }> {
  const { services, journal } = shift;
  const made: FileInfo[] = [];
  const notes = new Set<string>();
  const sources = new Map<string, NewSource>();
  const reveal = revealFrom(services.secrets);
  const context: BuiltinContext = {
    ...facts,
    ...callerOf(journal.state),
    reveal,
    files: await taskFiles(shift, made),
    secret: (name) => reveal({ secret: name }),
    note: (text) => void notes.add(clip(text, 2000)),
    source({ title, url, text = "" }) {
      const id = `s${fingerprint(url ?? title).slice(0, 6)}`;
      const earlier = sources.get(id)?.text;
      sources.set(id, {
        title: clip(title || (url ?? ""), 300),
        url,
        text: (earlier ? `${earlier}\n${text}` : text).slice(0, MOST_SOURCE_LENGTH),
      });
      return id;
    },
    llm: (prompt, data, schema) =>
      askOnce(shift, { role: "steps", model: scope.agent?.model, prompt, context: data, schema, signal: facts.signal }),
    evidence: () => evidenceOf(shift),
  };

  async function records(): Promise<TaskRecord[]> {
    const all: TaskRecord[] = [
      ...made.map((file) => ({ type: "file", ...file }) as const),
      ...[...notes].filter((text) => !journal.state.notes.has(text)).map((text) => ({ type: "note", text }) as const),
    ];
    if (sources.size === 0) return all;
    const texts = await journal.store(Object.fromEntries([...sources].map(([id, { text = "" }]) => [id, text])));
    return [
      ...all,
      { type: "sources", sources: [...sources].map(([id, { title, url }]) => ({ id, title, url })), texts },
    ];
  }
  return { context, records };
}
