import { badReport } from "../document/datasets.ts";
import { wrap } from "../document/measure.ts";
import { inBold, plainText, type Report, type Span } from "../document/model.ts";
import { type FlatBlock, flatten, noteBlocks, sourceBlocks } from "./flatten.ts";
import { BODY, type Piece, piecesOf } from "./slide-pieces.ts";

export const TITLE = { top: 26, height: 66 };
const MOST_SLIDES = 500;
const SMALL_TABLE_ROWS = 5;
const BODY_SIZES = [20, 18, 16];
const SOURCE_SIZES = [16, 14, 12];

/** `top` is from the top of the body. A table's first row on a slide has the header above it. */
export type Placed = Piece & { top: number };
/** With no pieces, it divides the deck into parts. */
type Slide = { title: Span[]; pieces: Placed[] };
type Section = { title: Span[]; blocks: FlatBlock[] };

/** The largest size at which a text fits a box, if any does. */
export function sizeToFit(spans: Span[], sizes: number[], width: number, height: number): number | undefined {
  return sizes.find((size) => wrap(inBold(spans), width / size).length * size * 1.25 <= height);
}

/** Headings of the first two levels start a slide, and so does a rule. */
function sectionsOf({ title, blocks }: Report): Section[] {
  const sections: Section[] = [];
  let heading: Span[] = [{ text: title }];
  let open: Section | undefined;
  for (const flat of flatten(blocks)) {
    const { block } = flat;
    if (block.type === "heading" && block.level <= 2 && sizeToFit(block.spans, [16], BODY.width - 140, TITLE.height)) {
      heading = block.spans;
      open = { title: heading, blocks: [] };
      sections.push(open);
    } else if (block.type === "rule") open = open?.blocks.length ? undefined : open;
    else {
      if (!open) sections.push({ title: heading, blocks: [] });
      open = sections.at(-1);
      open?.blocks.push(flat);
    }
  }
  return sections;
}

function spaceAbove(piece: Piece, previous: Piece | undefined): number {
  if (piece.type === "row") {
    return previous?.type === "row" && previous.panel === piece.panel
      ? 0
      : piece.headerHeight + (previous ? piece.gap : 0);
  }
  return previous ? Math.max(piece.gap, previous.type === "row" ? 14 : 0) : 0;
}

/** The pieces one under another. Charts share the height that is left over. */
function stack(pieces: Piece[]): { placed: Placed[]; fits: boolean } {
  const used = pieces.reduce((total, piece, at) => total + spaceAbove(piece, pieces[at - 1]) + piece.height, 0);
  const extra = Math.max(0, BODY.height - used) / pieces.filter(({ type }) => type === "chart").length;
  let bottom = 0;
  const placed = pieces.map((piece, at) => {
    const top = bottom + spaceAbove(piece, pieces[at - 1]);
    const height = piece.height + (piece.type === "chart" ? extra : 0);
    bottom = top + height;
    return { ...piece, top, height };
  });
  return { placed, fits: used <= BODY.height };
}

function paginate(pieces: Piece[]): Piece[][] {
  const pages: Piece[][] = [];
  let page: Piece[] = [];
  for (const piece of pieces) {
    page.push(piece);
    if (page.length === 1 || stack(page).fits) continue;
    let cut = page.length - 1;
    while (cut > 1 && page[cut - 1]?.keepWithNext && stack(page.slice(cut - 1)).fits) cut--;
    pages.push(page.slice(0, cut));
    page = page.slice(cut);
  }
  return [...pages, page];
}

/** Whether the nearest figure on either side of a block is a table short enough to share a chart's slide. */
function hasSmallTable(blocks: FlatBlock[], at: number): boolean {
  const isFigure = ({ block }: FlatBlock): boolean => block.type === "table" || block.type === "chart";
  if (blocks[at]?.block.type !== "chart") return false;
  return [blocks.slice(0, at).findLast(isFigure), blocks.slice(at + 1).find(isFigure)].some(
    (flat) => flat?.block.type === "table" && flat.block.rows.length <= SMALL_TABLE_ROWS,
  );
}

function slidesOf({ title, blocks }: Section, sizes: number[], continued: string): Slide[] {
  const pagesAt = (size: number, compact = false): Piece[][] =>
    paginate(blocks.flatMap((flat, at) => piecesOf(flat, size, compact && hasSmallTable(blocks, at))));
  // The largest text that needs no more slides than the smallest would. Charts give way last.
  const pages = [...sizes.map((size) => pagesAt(size)), pagesAt(Math.min(...sizes), true)].reduce((best, next) =>
    next.length < best.length ? next : best,
  );
  return pages.map((page, at) => {
    const [first, second] = page;
    // A slide that opens with a captioned figure is better named by that than by "continued".
    const isFigure = first?.type === "text" && first.look === "caption" && second && first.height < 30;
    if (isFigure && (at > 0 || plainText(first.spans) === plainText(title))) {
      return { title: first.spans, pieces: stack(page.slice(1)).placed };
    }
    return { title: at ? [...title, { text: continued }] : title, pieces: stack(page).placed };
  });
}

/** Every slide after the cover, with its content placed so that nothing overflows. */
export function layOutSlides(report: Report): Slide[] {
  const { continued } = report.words;
  const slides = [
    ...sectionsOf(report).flatMap((section) => slidesOf(section, BODY_SIZES, continued)),
    ...[noteBlocks(report), sourceBlocks(report)]
      .filter((blocks) => blocks.length > 0)
      .flatMap((blocks) => sectionsOf({ ...report, blocks }))
      .flatMap((section) => slidesOf(section, SOURCE_SIZES, continued)),
  ];
  if (slides.length <= MOST_SLIDES) return slides;
  throw badReport(
    `The deck would have ${slides.length} slides, and the limit is ${MOST_SLIDES}. Shorten it, or use docx or html.`,
  );
}
