import pptxgen from "pptxgenjs";
import { neighbours } from "../document/lists.ts";
import type { Report, Span } from "../document/model.ts";
import { addChart } from "./pptx-chart.ts";
import { repairDeck } from "./pptx-repair.ts";
import { layOutSlides, type Placed, sizeToFit, TITLE } from "./slide-layout.ts";
import {
  BODY,
  CELL_MARGIN,
  INSET,
  isBoxed,
  LIST_INDENT,
  lineHeight,
  type RowPiece,
  type TextPiece,
} from "./slide-pieces.ts";
import { CODE_FONT, fitLogo, INK, MUTED, PANEL, RULE, type Style } from "./style.ts";

type RunOptions = pptxgen.default.TextPropsOptions;

/** The package describes its ES module with CommonJS types. */
const Deck = pptxgen as unknown as typeof pptxgen.default;
const POINTS_PER_INCH = 72;
const LOGO_WIDTH = 120;
const COVER = { top: 150, height: 160 };

type Shape<Kind> = [Placed & Kind, ...(Placed & Kind)[]];
type Box = { x: number; y: number; w: number; h: number };

const inches = (points: number): number => points / POINTS_PER_INCH;

function box(left: number, top: number, width: number, height: number): Box {
  return { x: inches(left), y: inches(top), w: inches(width), h: inches(height) };
}

function bodyBox(top: number, bottom: number): Box {
  return box(BODY.left, BODY.top + top, BODY.width, bottom - top);
}

/** One paragraph. `opening` holds the options that only its first run may carry. */
function runsOf(spans: Span[], look: RunOptions, opening: RunOptions = {}): pptxgen.default.TextProps[] {
  const runs: pptxgen.default.TextProps[] = [];
  let broken = false;
  for (const { text, bold, italic, strike, code, href, cite } of spans.length ? spans : [{ text: " " }]) {
    for (const [at, line] of text.split("\n").entries()) {
      if (at && broken) runs.push({ text: " ", options: { ...look, softBreakBefore: true } });
      broken ||= at > 0;
      if (!line) continue;
      const options: RunOptions = {
        bold,
        italic,
        strike: strike ? "sngStrike" : undefined,
        superscript: !!cite,
        ...look,
      };
      if (code) options.fontFace = CODE_FONT;
      if (href) options.hyperlink = { url: href };
      runs.push({ text: line, options: { ...options, softBreakBefore: broken } });
      broken = false;
    }
  }
  if (!runs.length) runs.push({ text: " ", options: { ...look } });
  Object.assign(runs[0]?.options ?? {}, opening);
  Object.assign(runs.at(-1)?.options ?? {}, { breakLine: true });
  return runs;
}

function addText(slide: pptxgen.default.Slide, pieces: Shape<TextPiece>, style: Style): void {
  const [first, last] = [pieces[0], pieces.at(-1) ?? pieces[0]];
  let numberStartAt: number | undefined;
  const runs = pieces.flatMap(({ spans, look, size, depth, item, gap }, at) => {
    // PowerPoint counts on through neighbours that start at the same number.
    if (item?.list !== pieces[at - 1]?.item?.list) numberStartAt = item?.number;
    const marker =
      item?.number === undefined
        ? { characterCode: item ? (depth % 2 ? "2022" : "2013") : "00A0" }
        : { type: "number" as const, numberStartAt };
    const color = look === "subheading" ? style.accent : look === "remark" ? MUTED : INK;
    const bullet = depth ? { bullet: { ...marker, indent: LIST_INDENT }, indentLevel: depth - 1 } : {};
    return runsOf(
      spans,
      { fontSize: size, color, lang: style.locale },
      { ...bullet, lineSpacing: lineHeight(size), paraSpaceBefore: at ? gap : 0 },
    );
  });
  const fill = isBoxed(first.look) ? { color: first.look === "code" ? PANEL : style.tint } : undefined;
  slide.addText(runs, {
    ...bodyBox(first.top, last.top + last.height),
    valign: "top",
    margin: fill ? INSET : 0,
    fill,
    isTextBox: true,
  });
}

function addTable(slide: pptxgen.default.Slide, rows: Shape<RowPiece>, { accent, locale }: Style): void {
  const [first, last] = [rows[0], rows.at(-1) ?? rows[0]];
  const { panel, size, headerHeight } = first;
  const [across, down] = [inches(CELL_MARGIN.across), inches(CELL_MARGIN.down)];
  const none = { type: "none" } as const;
  const rule = { type: "solid", pt: 0.75, color: RULE } as const;
  const rowOf = (cells: Span[][], index: number): pptxgen.default.TableRow =>
    cells.map((spans, at) => ({
      text: runsOf(
        spans,
        { fontSize: size, lang: locale, ...(index ? { color: INK } : { color: "FFFFFF", bold: true }) },
        { lineSpacing: lineHeight(size) },
      ) as pptxgen.default.TableCell[],
      options: {
        align: panel.columns[at]?.align,
        valign: index ? "top" : "bottom",
        fontSize: size,
        margin: [down, across, down, across],
        border: [index ? rule : none, none, rule, none],
        ...(!index && { fill: { color: accent } }),
      },
    }));
  slide.addTable([panel.columns.map(({ label }) => label), ...rows.map(({ cells }) => cells)].map(rowOf), {
    ...bodyBox(first.top - headerHeight, last.top + last.height),
    colW: panel.widths.map((width) => inches(width * size)),
    rowH: [headerHeight, ...rows.map(({ height }) => height)].map(inches),
  });
}

/** Neighbouring paragraphs share one text box, and neighbouring rows one table. */
function shapeOf(piece: Placed): unknown {
  return piece.type === "row" ? piece.panel : piece.type === "text" && !isBoxed(piece.look) ? "text" : piece;
}

function defineLayouts(deck: pptxgen.default, { accent, logo }: Style, titleWidth: number): void {
  const title = (place: Box, fontSize: number, color: string) => ({
    placeholder: {
      options: {
        name: "title",
        type: "title",
        ...place,
        fontSize,
        color,
        bold: true,
        align: "left",
        valign: "bottom",
        margin: 0,
      } as const,
      text: "",
    },
  });
  const image = (width: number, height: number, top: number, onRight: boolean) => {
    if (!logo) return [];
    const size = fitLogo(logo, width, height);
    const place = box(BODY.left + (onRight ? BODY.width - size.width : 0), top, size.width, size.height);
    return [{ image: { data: logo.uri, altText: "Logo", ...place } }];
  };
  const band = (top: number, height: number) => ({ rect: { ...box(0, top, 960, height), fill: { color: accent } } });
  deck.defineSlideMaster({
    title: "Cover",
    objects: [
      band(130, 290),
      title(box(BODY.left, COVER.top, BODY.width, COVER.height), 40, "FFFFFF"),
      ...image(220, 50, 42, false),
    ],
  });
  deck.defineSlideMaster({
    title: "Content",
    objects: [
      band(0, 8),
      title(box(BODY.left, TITLE.top, titleWidth, TITLE.height), 28, accent),
      ...image(LOGO_WIDTH, 30, 58, true),
    ],
    slideNumber: { ...box(846, 504, 67, 24), fontSize: 11, color: MUTED, align: "right" },
  });
}

export async function render(report: Report, style: Style): Promise<Uint8Array> {
  const slides = layOutSlides(report);
  const titleWidth = BODY.width - (style.logo ? LOGO_WIDTH + 20 : 0);
  const deck = new Deck();
  Object.assign(deck, { layout: "LAYOUT_WIDE", title: report.title, subject: "", author: "Errand", company: "" });
  deck.theme = { headFontFace: style.font, bodyFontFace: style.font };
  defineLayouts(deck, style, titleWidth);

  function addSlide(title: Span[], isCover: boolean): pptxgen.default.Slide {
    const slide = deck.addSlide({ masterName: isCover ? "Cover" : "Content" });
    const fontSize = isCover
      ? sizeToFit(title, [40, 32, 24, 18], BODY.width, COVER.height)
      : sizeToFit(title, [28, 24, 20, 16], titleWidth, TITLE.height);
    const words = title.map(({ text, cite }) => ({ text, cite }));
    return slide.addText(runsOf(words, { fontSize: fontSize ?? 12, lang: style.locale }), { placeholder: "title" });
  }

  const cover = addSlide([{ text: report.title }], true);
  if (report.subtitle) {
    const fontSize = sizeToFit([{ text: report.subtitle }], [22, 16], BODY.width, 84) ?? 11;
    cover.addText(report.subtitle, {
      ...box(BODY.left, 324, BODY.width, 84),
      fontSize,
      color: "FFFFFF",
      valign: "top",
      margin: 0,
      lang: style.locale,
    });
  }
  for (const { title, pieces } of slides) {
    const slide = addSlide(title, !pieces.length);
    for (const shape of neighbours(pieces, shapeOf)) {
      const [first] = shape;
      if (first.type === "text") addText(slide, shape as Shape<TextPiece>, style);
      else if (first.type === "row") addTable(slide, shape as Shape<RowPiece>, style);
      else addChart(slide, first.chart, bodyBox(first.top, first.top + first.height), style);
    }
  }
  return repairDeck((await deck.write({ outputType: "uint8array" })) as Uint8Array, style);
}
