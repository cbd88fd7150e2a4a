import { getOrInsert } from "../../../../shared/util/maps.ts";
import type { Extracted, OpenedFile } from "../file/format.ts";
import { openPackage, type Part } from "../office/package.ts";
import { child, children, descendants, indexBy, isOn, property, type XmlNode } from "../office/xml.ts";
import { isTrue } from "../office/xml-walk.ts";
import { numeral } from "../text/numerals.ts";
import { BodyReader, type WordContext } from "./body.ts";
import { listCounter } from "./numbering.ts";
import { nearest, Styles } from "./styles.ts";

const NOTE_FORMATS = { footnote: "decimal", endnote: "lowerRoman", comment: "decimal" };
type NoteKind = keyof typeof NOTE_FORMATS;

/** Labels footnotes, endnotes and comments in the order in which the text refers to them, and then gives their texts. */
function noteKeeper(
  document: Part,
  settings: XmlNode[],
): Pick<WordContext, "refer"> & { texts(context: WordContext): string[] } {
  const labels: Record<NoteKind, Map<string, string>> = { footnote: new Map(), endnote: new Map(), comment: new Map() };
  const counts = { footnote: 0, endnote: 0, comment: 0 };

  function labelOf(kind: NoteKind, { id = "", customMarkFollows }: XmlNode["attributes"]): string {
    return getOrInsert(labels[kind], id, () => {
      if (isTrue(customMarkFollows)) return `[${kind} *${labels[kind].size - counts[kind] + 1}]`;
      const setting = (name: string): string | undefined => property(nearest(settings, `${kind}Pr`, name));
      const count = Number(setting("numStart") ?? 1) + counts[kind]++;
      return `[${kind} ${numeral(count, setting("numFmt") ?? NOTE_FORMATS[kind], document.omissions)}]`;
    });
  }

  function textsOf(kind: NoteKind, context: WordContext): string[] {
    const part = document.byType(`${kind}s`);
    if (!part) return [];
    const notes = indexBy(children(part.root, kind), "id");
    // A reply need not be anchored in the text.
    if (kind === "comment") for (const { attributes } of notes.values()) labelOf(kind, attributes);
    return [...labels[kind]].flatMap(([id, label]) => {
      const note = notes.get(id);
      if (!note) return [];
      const author = note.attributes.author ? `${note.attributes.author}: ` : "";
      return `${label} ${author}${new BodyReader(part, context).blocks(note).join("\n")}`;
    });
  }

  return {
    refer: ({ name, attributes }) => labelOf(name.replace("Reference", "") as NoteKind, attributes),
    texts: (context) => (Object.keys(labels) as NoteKind[]).flatMap((kind) => textsOf(kind, context)),
  };
}

/** Each different header or footer that some page can show. */
function margins(kind: "Header" | "Footer", document: Part, sections: XmlNode[], context: WordContext): string[] {
  const isShown: Record<string, boolean> = {
    default: true,
    first: sections.some((section) => isOn(child(section, "titlePg"))),
    even: isOn(child(document.byType("settings")?.root, "evenAndOddHeaders")),
  };
  const parts = sections
    .flatMap((section) => children(section, `${kind.toLowerCase()}Reference`))
    .filter(({ attributes }) => isShown[attributes.type ?? "default"])
    .flatMap(({ attributes }) => document.byId(attributes.id) ?? []);
  const texts = [...new Set(parts)].map((part) => new BodyReader(part, context).blocks(part.root).join("\n"));
  return [...new Set(texts)].filter(Boolean).map((text) => `${kind}:${text.includes("\n") ? "\n" : " "}${text}`);
}

export async function readDocx(file: OpenedFile): Promise<Extracted> {
  const document = await openPackage(file, "word/document.xml");
  const body = child(document.root, "body");
  if (!body) throw new Error("it holds no Word document");
  const sections = descendants(body, "sectPr");
  const styles = new Styles(document.byType("styles")?.root);
  const notes = noteKeeper(document, sections.slice(0, 1).concat(document.byType("settings")?.root ?? []));
  const context = { styles, listItem: listCounter(document, styles), refer: notes.refer };

  const blocks = new BodyReader(document, context).blocks(body);
  const headers = margins("Header", document, sections, context);
  const footers = margins("Footer", document, sections, context);
  const text = [...headers, ...blocks, ...notes.texts(context), ...footers].join("\n\n");
  if (!blocks.length && document.omissions.has("picture"))
    document.omissions.remark("It holds only pictures, and may be a scan. Run it through OCR to read them.");
  return { text, notes: document.omissions.notes() };
}
