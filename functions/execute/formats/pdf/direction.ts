/** Hebrew, Arabic and their neighbours, less the Arabic digits and their separators. */
const RTL = "\\u0590-\\u065f\\u066d-\\u06ef\\u06fa-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc";
const LTR = `(?![${RTL}])\\p{L}`;
export const RIGHT_TO_LEFT = new RegExp(`[${RTL}]`, "u");
const RTL_LETTERS = new RegExp(`[${RTL}]`, "gu");
const LTR_LETTERS = new RegExp(LTR, "gu");
const NUMBER = "[$€£₪#]?\\p{N}+(?:[.,:/\\u066b\\u066c-]\\p{N}+)*[%٪]?";
const LTR_RUN = new RegExp(`\\p{N}*${LTR}(?:[^${RTL}]*(?:${LTR}|\\p{N}))?|${NUMBER}`, "gu");
const RTL_RUN = new RegExp(`[${RTL}](?:(?:(?!${LTR}).)*[${RTL}])?`, "gu");

export function readsFromRight(text: string): boolean {
  return RIGHT_TO_LEFT.test(text) && (text.match(RTL_LETTERS)?.length ?? 0) > (text.match(LTR_LETTERS)?.length ?? 0);
}

export function reversed(text: string): string {
  return [...text].reverse().join("");
}

/** Files name a mirrored bracket by its shape or by its meaning, so the side of the word that it is on decides. */
function fromRight(text: string): string {
  return reversed(text.replace(LTR_RUN, reversed))
    .replace(/(?<=^|\s)[)\]](?=[\p{L}\p{N}])/gu, (bracket) => (bracket === ")" ? "(" : "["))
    .replace(/(?<=\S)[([](?=$|[\s.,:;،])/gu, (bracket) => (bracket === "(" ? ")" : "]"));
}

/** Turns characters as they stand from left to right into the order in which they are read. */
export function logicalOrder(text: string, pageFromRight: boolean): string {
  if (!RIGHT_TO_LEFT.test(text)) return text;
  return pageFromRight || readsFromRight(text) ? fromRight(text) : text.replace(RTL_RUN, fromRight);
}
