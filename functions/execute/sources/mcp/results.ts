import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { FileRef, ToolContext } from "../../../../shared/config/tool.ts";
import { compileSchema } from "../../../../shared/json-schema/check.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import {
  canonical,
  fingerprint,
  isObject,
  type Json,
  type JsonObject,
  jsonOrText,
} from "../../../../shared/util/json.ts";
import { clipAtWord } from "../../../../shared/util/text.ts";
import { markChecked } from "../checked.ts";

type Context = Pick<ToolContext, "files" | "note">;

const NOTE_CHARS = 1500;

/** Structured content if there is any, else the text. Files and links turn the text into `{ text, files, links }`. */
export async function outputOf(
  { name: tool, returns }: { name: string; returns?: JsonObject },
  result: CallToolResult,
  context: Context,
): Promise<Json> {
  const blocks = result.content ?? [];
  const structured = result.structuredContent as Json | undefined;
  const allTexts = blocks.flatMap(textOf);
  const texts = structured === undefined ? allTexts : withoutRepeats(allTexts, structured);
  const text = texts.join("\n");
  if (result.isError) {
    const reason = [allTexts.join("\n"), texts.length === allTexts.length && JSON.stringify(structured)];
    throw new ErrandError("tool_failed", `${tool} failed: ${reason.filter(Boolean).join(" ") || "no reason given"}`);
  }

  const files: FileRef[] = [];
  for (const { base64, mimeType, uri } of blocks.flatMap(binaryOf)) {
    const name = await fileName(uri ?? tool, base64, mimeType);
    files.push(await context.files.write(name, Buffer.from(base64, "base64")));
  }
  const links = blocks.flatMap((block) =>
    block.type === "resource_link" ? [{ name: block.name, uri: block.uri }] : [],
  );
  const unstructured = (): Json => (files.length + links.length > 0 ? { text, files, links } : valueOfTexts(texts));
  const value = structured === undefined ? unstructured() : structured;
  const problem = returns && compileSchema(returns)(value);
  if (problem) {
    const said = text && ` It said: ${clipAtWord(text, NOTE_CHARS)}`;
    throw new ErrandError("bad_result", `${tool} ran, but its result breaks its output schema: ${problem}.${said}`);
  }
  if (structured === undefined || (!text && links.length === 0)) return value;
  if (isObject(value)) return markChecked(withFields(value, { ...(text && { text }), ...(links[0] && { links }) }));
  await noteBeside(tool, [...texts, ...links.map(({ uri }) => uri)].join("\n"), context);
  return value;
}

/** Servers repeat the structured value as text: whole, or the one field that wraps it, or a list item by item. */
function withoutRepeats(texts: string[], structured: Json): string[] {
  const fields = isObject(structured) ? Object.values(structured) : [];
  const forms = fields.length === 1 ? [structured, ...fields] : [structured];
  const repeats = new Set([...forms, ...forms.filter(Array.isArray).flat()].map(canonical));
  const isRepeat = (text: string): boolean =>
    fields.includes(text) || repeats.has(canonical(text)) || repeats.has(canonical(parsed(text)));
  return texts.filter((text) => text.trim() && !isRepeat(text));
}

/** The server's own fields keep their names, so an added one takes an underscore for as long as its name is taken. */
function withFields(value: JsonObject, added: JsonObject): JsonObject {
  const free = (name: string): string => (Object.hasOwn(value, name) ? free(`_${name}`) : name);
  return { ...value, ...Object.fromEntries(Object.entries(added).map(([name, field]) => [free(name), field])) };
}

/** A list or a number has no room for another field. */
async function noteBeside(tool: string, text: string, { files, note }: Context): Promise<void> {
  if (text.length <= NOTE_CHARS) return note(`${tool} also said: ${text}`);
  const { name } = await files.write(await fileName(tool, text, "text/plain"), text);
  note(`${tool} also sent text, which is in ${name}.`);
}

/** Python servers send a list as one block for each item. */
function valueOfTexts(texts: string[]): Json {
  const values = texts.map(parsed);
  if (values.length <= 1) return values.length === 0 ? "" : (values[0] as Json);
  return values.every((value) => typeof value === "object") ? values : parsed(texts.join("\n"));
}

function textOf(block: ContentBlock): string[] {
  if (block.type === "text") return [block.text];
  return block.type === "resource" && "text" in block.resource ? [block.resource.text] : [];
}

function binaryOf(block: ContentBlock): { base64: string; mimeType?: string; uri?: string }[] {
  if (block.type === "image" || block.type === "audio") return [{ base64: block.data, mimeType: block.mimeType }];
  return block.type === "resource" && "blob" in block.resource
    ? [{ ...block.resource, base64: block.resource.blob }]
    : [];
}

/** The content's hash is in the name, so that a server's file never hides another of the task's files. */
async function fileName(source: string, base64: string, mimeType = ""): Promise<string> {
  const { getExtension } = await import("hono/utils/mime");
  const last = source.split(/[?#]/)[0]?.split("/").at(-1) ?? "";
  const [, stem, ownExtension] = (source.includes(":") && last.match(/^(.+)\.(\w{1,8})$/)) || [last, last];
  const extension = ownExtension ?? getExtension(mimeType) ?? mimeType.match(/\/(?:x-)?(\w{1,8})$/)?.[1] ?? "bin";
  const safeStem = stem?.replace(/[^\p{L}\p{N}_-]+/gu, "-").slice(0, 60) || "file";
  return `${safeStem}-${fingerprint(base64).slice(0, 8)}.${extension}`;
}

function parsed(text: string): Json {
  const value = jsonOrText(text.trim());
  return value === text.trim() ? text : value;
}
