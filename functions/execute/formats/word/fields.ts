import { child, children, isOn, property, type XmlNode } from "../office/xml.ts";
import { checkBox, inFont } from "../text/marks.ts";
import type { Omissions } from "../text/omissions.ts";

/** A field is a code, then usually the result that Word last showed for it. */
export type Field = { code: string; form?: XmlNode; hasResult: boolean; link?: string };

export function linkOf(code: string): string | undefined {
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:\\[hmn]\s+)*(?:"([^"]+)"|([^\s\\"]\S*))/i.exec(code) ?? [];
  const address = (quoted ?? bare)?.replaceAll("\\\\", "\\");
  return withAnchor(address, /\\l\s+"([^"]+)"/.exec(code)?.[1]);
}

export function withAnchor(address: string | undefined, anchor: string | undefined): string | undefined {
  return address && anchor ? `${address}#${anchor}` : address;
}

/** What a field shows that is not saved as its result. */
export function fieldValue({ code, form, hasResult }: Field, omissions: Omissions): string {
  const box = child(form, "checkBox");
  if (box) return checkBox(isOn(child(box, "checked") ?? child(box, "default")));
  if (hasResult) return "";
  const list = child(form, "ddList");
  if (list)
    return (
      property(children(list, "listEntry")[Number(property(list, "result") ?? property(list, "default") ?? 0)]) ?? ""
    );
  const [, kind = "", first = "", rest = ""] = /^(\S+)\s*(\S*)\s*(.*)/s.exec(code.trim()) ?? [];
  if (/^symbol$/i.test(kind)) return inFont(String.fromCharCode(Number(first)), /\\f\s*"([^"]+)"/.exec(rest)?.[1]);
  if (/^(macro|goto)button$/i.test(kind)) return rest;
  if (/^(eq|listnum|autonum\w*|seq|ref)$/i.test(kind)) omissions.add("field");
  return "";
}
