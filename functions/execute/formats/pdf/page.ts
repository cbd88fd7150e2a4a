import { readAnnotations } from "./annotations.ts";
import { readDrawings } from "./drawings.ts";
import { layOut } from "./layout.ts";
import type { Pdfium } from "./pdfium.ts";
import { readWords } from "./words.ts";

export type PageText = {
  text: string;
  /** Whether the page has text of its own, besides fields and comments. */
  printed: boolean;
  damaged: boolean;
  unmapped: boolean;
  cropped: boolean;
};

export function readPage(pdfium: Pdfium, document: number, form: number, index: number): PageText {
  const { api } = pdfium;
  const page = api.FPDF_LoadPage(document, index);
  if (!page) return { text: "", printed: false, damaged: true, unmapped: false, cropped: false };
  const upright = (api.FPDFPage_GetRotation(page) * 90) % 360;
  const textPage = api.FPDFText_LoadPage(page);
  const { words, unmapped, cropped } = readWords(pdfium, page, textPage);
  const { fields, comments } = readAnnotations(pdfium, page, textPage, form);
  const ticks = words.length > 0 ? readDrawings(pdfium, page, words) : [];
  api.FPDFText_ClosePage(textPage);
  api.FPDF_ClosePage(page);
  const text = [...layOut(words, [...fields, ...ticks], upright), ...comments].join("\n");
  return { text, printed: words.length > 0, damaged: false, unmapped, cropped };
}
