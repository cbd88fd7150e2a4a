import type { Box } from "./geometry.ts";
import type { Pdfium } from "./pdfium.ts";

/** Text that is shown over the page, at a place of its own. */
export type Field = { text: string; box: Box };

const SUBTYPE = { link: 2, freeText: 3, strikeOut: 12, stamp: 13, popup: 16, attachment: 17, widget: 20 };
const FIELD = { unknown: -1, checkBox: 2, radio: 3, comboBox: 4, listBox: 5, text: 6 };
const HIDDEN_FLAGS = 2 | 32;
const PASSWORD_FLAG = 1 << 13;

const oneLine = (text: string): string => text.replace(/\s*[\r\n\t]\s*/g, " ");
const tick = (ticked: boolean): string => (ticked ? "[x]" : "[ ]");

function entry({ api, string }: Pdfium, annotation: number, key: string): string {
  return oneLine(string((...buffer) => api.FPDFAnnot_GetStringValue(annotation, key, ...buffer)));
}

/** Reads the value itself, as a form need not save how it looks. */
function fieldText(pdfium: Pdfium, form: number, widget: number): string {
  const { api, string } = pdfium;
  const type = api.FPDFAnnot_GetFormFieldType(form, widget);
  const state = entry(pdfium, widget, "AS");
  const value = oneLine(string((...buffer) => api.FPDFAnnot_GetFormFieldValue(form, widget, ...buffer)));
  switch (type) {
    case FIELD.checkBox:
    case FIELD.radio: {
      if (state) return tick(state !== "Off");
      const chosen = entry(pdfium, widget, "V");
      const own = string((...buffer) => api.FPDFAnnot_GetFormFieldExportValue(form, widget, ...buffer));
      return tick(chosen ? chosen !== "Off" : value === own);
    }
    case FIELD.comboBox:
    case FIELD.listBox: {
      const labels = Array.from({ length: api.FPDFAnnot_GetOptionCount(form, widget) }, (_, index) => index)
        .filter((index) => api.FPDFAnnot_IsOptionSelected(form, widget, index))
        .map((index) => string((...buffer) => api.FPDFAnnot_GetOptionLabel(form, widget, index, ...buffer)));
      return labels.join(", ") || value;
    }
    case FIELD.text:
      return value && api.FPDFAnnot_GetFormFieldFlags(form, widget) & PASSWORD_FLAG ? "••••" : value;
    case FIELD.unknown:
      // Merging or splitting a file often leaves its fields on the page but out of the form.
      return state ? tick(state !== "Off") : entry(pdfium, widget, "V");
    default:
      return "";
  }
}

function markedText({ api, out, float, string }: Pdfium, textPage: number, annotation: number): string {
  const parts: string[] = [];
  for (let index = 0; api.FPDFAnnot_GetAttachmentPoints(annotation, index, out); index++) {
    const [xs, ys] = [[0, 2, 4, 6].map(float), [1, 3, 5, 7].map(float)];
    const box = [Math.min(...xs) + 1, Math.max(...ys) - 2, Math.max(...xs) - 1, Math.min(...ys) + 2] as const;
    parts.push(string((buffer, bytes) => 2 * api.FPDFText_GetBoundedText(textPage, ...box, buffer, bytes / 2) + 2));
  }
  return oneLine(parts.join(" "));
}

function commentText(pdfium: Pdfium, textPage: number, annotation: number, subtype: number): string {
  const [contents, author] = [entry(pdfium, annotation, "Contents"), entry(pdfium, annotation, "T")];
  if (subtype === SUBTYPE.attachment) return `[Attached file, not read${contents && `: ${contents}`}]`;
  if (subtype === SUBTYPE.stamp) return `[Stamp: ${contents || entry(pdfium, annotation, "Name") || "not read"}]`;
  const marked = contents || subtype === SUBTYPE.strikeOut ? markedText(pdfium, textPage, annotation) : "";
  if (subtype === SUBTYPE.strikeOut) return `[Struck out: "${marked}"${contents && `. ${contents}`}]`;
  return contents && `[Comment${author && ` by ${author}`}${marked && ` on "${marked}"`}: ${contents}]`;
}

export function readAnnotations(
  pdfium: Pdfium,
  page: number,
  textPage: number,
  form: number,
): { fields: Field[]; comments: string[] } {
  const { api, out, float } = pdfium;
  const fields: Field[] = [];
  const comments: string[] = [];
  for (let index = 0, count = api.FPDFPage_GetAnnotCount(page); index < count; index++) {
    const annotation = api.FPDFPage_GetAnnot(page, index);
    const subtype = api.FPDFAnnot_GetSubtype(annotation);
    const shown = !(api.FPDFAnnot_GetFlags(annotation) & HIDDEN_FLAGS);
    if (shown && (subtype === SUBTYPE.widget || subtype === SUBTYPE.freeText)) {
      const text =
        subtype === SUBTYPE.widget ? fieldText(pdfium, form, annotation) : entry(pdfium, annotation, "Contents");
      api.FPDFAnnot_GetRect(annotation, out);
      if (text) fields.push({ text, box: { left: float(0), top: float(1), right: float(2), bottom: float(3) } });
    } else if (shown && subtype !== SUBTYPE.link && subtype !== SUBTYPE.popup) {
      comments.push(commentText(pdfium, textPage, annotation, subtype));
    }
    api.FPDFPage_CloseAnnot(annotation);
  }
  return { fields, comments: comments.filter(Boolean) };
}
