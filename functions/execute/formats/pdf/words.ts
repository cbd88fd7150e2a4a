import { RIGHT_TO_LEFT } from "./direction.ts";
import { DEGREE, type Word } from "./geometry.ts";
import type { Pdfium } from "./pdfium.ts";

type Pen = { object: number; size: number; angle: number; cos: number; sin: number; slope: number; mirrored: boolean };

/** PDFium's code for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
const CJK = /^[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\ufe10-\ufe4f\uff00-\uffef]$/;
const LIGATURES = /[\ufb00-\ufdff\ufe70-\ufefc]/g;
const ACCENTS: Record<string, string> = {
  "`": "\u0300",
  "´": "\u0301",
  ˆ: "\u0302",
  "˜": "\u0303",
  "¨": "\u0308",
  "˚": "\u030a",
  ˇ: "\u030c",
};

function penAt({ raw, out, float }: Pdfium, textPage: number, index: number, object: number): Pen {
  raw.FPDFText_GetMatrix(textPage, index, out);
  const fontSize = raw.FPDFText_GetFontSize(textPage, index);
  const [a, b, c, d] = [float(0), float(1), float(2), float(3)];
  const exact = Math.atan2(b * fontSize, a * fontSize) / DEGREE + 360;
  const square = 90 * Math.round(exact / 90);
  // The lines of a scan that has been through OCR each lean a little.
  const leans = Math.abs(exact - square) < 4;
  const angle = (leans ? square : Math.round(exact)) % 360;
  const slope = leans ? Math.tan((exact - square) * DEGREE) : 0;
  const size = Math.abs((fontSize * (a * d - b * c)) / Math.hypot(a, b)) || 1;
  const [cos, sin] = [Math.cos(angle * DEGREE), Math.sin(angle * DEGREE)];
  return { object, size, angle, cos, sin, slope, mirrored: a * d < b * c };
}

/** Vertical writing has upright characters, each just below the last. It reads like a line turned to run downwards. */
function turnVerticalWriting(words: Word[]): void {
  const stacked = (above?: Word, below?: Word): boolean => {
    if (!above || !below || above.text.length > 1 || above.angle || below.angle) return false;
    const drop = (above.baseline - below.baseline) / above.size;
    const aligned = Math.abs(above.left - below.left) < 0.7 * above.size;
    return (
      aligned &&
      drop > 0.3 &&
      drop < (above.object === below.object ? 2 : 1.1) &&
      CJK.test(above.text) &&
      CJK.test(below.text)
    );
  };
  const vertical = words.filter((word, index) => stacked(words[index - 1], word) || stacked(word, words[index + 1]));
  for (const word of vertical) {
    const { left, baseline, size } = word;
    Object.assign(word, { angle: 270, left: -baseline - size, right: -baseline, baseline: left });
  }
}

/** The words that lie on a page. PDFium's own line breaks are ignored, as they follow the order of drawing. */
export function readWords(
  pdfium: Pdfium,
  page: number,
  textPage: number,
): { words: Word[]; unmapped: boolean; cropped: boolean } {
  const { raw, out, float, double } = pdfium;
  raw.FPDF_GetPageBoundingBox(page, out);
  const edge = { left: float(0), top: float(1), right: float(2), bottom: float(3) };
  const words: Word[] = [];
  let [unmapped, cropped] = [false, false];
  let pen: Pen | undefined;
  let word: Word | undefined;
  let [spaces, parted, lastLeft, lastCorner, lastText] = [0, false, 0, 0, ""];

  for (let index = 0, count = raw.FPDFText_CountChars(textPage); index < count; index++) {
    let code = raw.FPDFText_GetUnicode(textPage, index);
    if (code === 32 || code === 160 || code === 9 || code === 10 || code === 13) {
      if (!raw.FPDFText_IsGenerated(textPage, index)) spaces++;
      parted = true;
      continue;
    }
    if (code === LINE_END_HYPHEN && raw.FPDFText_IsHyphen(textPage, index)) code = 45;
    if (code < 32 || code > 0x10ffff) {
      unmapped = true;
      continue;
    }
    const object = raw.FPDFText_GetTextObject(textPage, index);
    if (pen?.object !== object) {
      pen = penAt(pdfium, textPage, index, object);
      unmapped ||= raw.FPDFText_HasUnicodeMapError(textPage, index) === 1;
    }
    const { size, angle, cos, sin, slope, mirrored } = pen;
    raw.FPDFText_GetLooseCharBox(textPage, index, out);
    if (float(2) < edge.left || float(0) > edge.right || float(1) < edge.bottom || float(3) > edge.top) {
      cropped = true;
      continue;
    }
    const corner = float(0) * cos + float(1) * sin;
    // Most characters are plain letters that carry on a level word, and their box tells all that is needed.
    const plain = code < 127 && code > 96 && angle === 0 && !parted && lastText.charCodeAt(0) < 127 && lastText !== "`";
    if (plain && word?.object === object && Math.abs(float(0) - word.right) < 0.1 * size) {
      lastText = String.fromCharCode(code);
      lastLeft = float(0);
      lastCorner = corner;
      word.text += lastText;
      word.right = float(2);
      continue;
    }
    raw.FPDFText_GetCharOrigin(textPage, index, out + 16, out + 24);
    const left = double(2) * cos + double(3) * sin;
    const baseline = (double(3) * cos - double(2) * sin - slope * left) * (mirrored ? -1 : 1);
    const centre = ((float(0) + float(2)) * cos + (float(1) + float(3)) * sin) / 2;
    const right =
      angle % 90 ? 2 * centre - left : Math.max(float(0) * cos + float(1) * sin, float(2) * cos + float(3) * sin);
    let text = String.fromCodePoint(code);
    if (code >= 0xfb00) text = text.replace(LIGATURES, (ligature) => ligature.normalize("NFKC"));

    const inLine = word && !parted && word.angle === angle && Math.abs(word.baseline - baseline) < 0.05 * size;
    const gap = word ? (left - word.right) / size : 0;
    const together = word?.object === object;
    if (word && inLine && together && corner === lastCorner) {
      // One glyph that stands for several characters. PDFium has reversed those that read from the right.
      word.text = RIGHT_TO_LEFT.test(text) ? text + word.text : word.text + text;
    } else if (word && inLine && gap < -0.2 && lastText in ACCENTS && right > word.right - 0.2 * size) {
      word.text = word.text.slice(0, -1) + (text + ACCENTS[lastText]).normalize();
      word.right = right;
    } else if (
      word &&
      inLine &&
      together &&
      left > lastLeft &&
      gap < 0.5 &&
      !standsAlone(text) &&
      !standsAlone(lastText)
    ) {
      word.text += text;
      word.right = right;
    } else {
      word = { text, left, right, baseline, size, angle, order: words.length, object, spaces };
      words.push(word);
    }
    spaces = 0;
    parted = false;
    lastLeft = left;
    lastCorner = corner;
    lastText = text;
  }
  turnVerticalWriting(words);
  return { words, unmapped, cropped };
}

/** Files draw right-to-left letters in either order, so each is placed by its own position. */
function standsAlone(text: string): boolean {
  return text.charCodeAt(0) >= 0x590 && RIGHT_TO_LEFT.test(text);
}
