import type { Archive, Relation } from "../office/archive.ts";
import { walk } from "../office/xml-walk.ts";
import type { Draft } from "./draft.ts";
import { richText } from "./ooxml-text.ts";

const OMITTED = new Map([
  ["pic", "picture"],
  ["chart", "chart"],
  ["relIds", "diagram"],
]);

/** A threaded comment is also saved as a plain one, for older programs. */
function readComments(xml: Buffer | undefined, draft: Draft): void {
  const rich = richText();
  let at: string | undefined;
  walk(xml, {
    text: rich.text,
    open(name, attributes) {
      if (name === "comment") at = attributes.ref;
      rich.open(name, attributes);
    },
    close(name) {
      rich.close(name);
      if (name === "comment") draft.annotate("comment", rich.take(), at);
    },
  });
}

function readDrawing(xml: Buffer | undefined, draft: Draft): void {
  const rich = richText();
  let lines: string[] = [];
  // A fallback is a second copy, for programs that cannot show the first.
  let inFallback = false;
  walk(xml, {
    text: rich.text,
    open(name, attributes) {
      if (name === "Fallback") inFallback = true;
      if (inFallback) return;
      const omitted = OMITTED.get(name);
      if (omitted) draft.omit(omitted);
      if (name === "br") lines.push(rich.take());
      rich.open(name, attributes);
    },
    close(name) {
      rich.close(name);
      if (name === "Fallback") inFallback = false;
      if (name === "p") lines.push(rich.take());
      if (name !== "txBody") return;
      draft.annotate("text box", lines.join("\n"));
      lines = [];
    },
  });
}

/** Reads what lies over a sheet's cells. */
export function readAnnotations(archive: Archive, relations: Relation[], draft: Draft): void {
  for (const { type, path } of relations) {
    if (type === "comments") readComments(archive.read(path), draft);
    else if (type === "drawing") readDrawing(archive.read(path), draft);
    else if (type === "ctrlProp" || type === "control") draft.omit("form control");
    else if (type === "oleObject" || type === "package") draft.omit("embedded file");
  }
}
