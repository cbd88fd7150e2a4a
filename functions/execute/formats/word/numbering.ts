import { getOrInsert } from "../../../../shared/util/maps.ts";
import type { Part } from "../office/package.ts";
import { child, children, descendants, indexBy, isOn, property, type XmlNode } from "../office/xml.ts";
import { inFont, meaningfulBullet } from "../text/marks.ts";
import { numeral } from "../text/numerals.ts";
import { nearest, type Styles } from "./styles.ts";

export type ListItem = { level: number; label: string };
/** `restart`, if there is one, is used once: by the level's first paragraph. */
type Level = { node?: XmlNode; format: string; start: number; restart?: number };
type List = { levels: Level[]; counts: (number | undefined)[] };

const LONGEST_PATTERN = 255;

/** Gives a function that numbers paragraphs, when it is called on each in order. */
export function listCounter(document: Part, styles: Styles): (holders: XmlNode[]) => ListItem | undefined {
  const root = document.byType("numbering")?.root;
  const definitions = indexBy(children(root, "abstractNum"), "abstractNumId");
  const instances = indexBy(children(root, "num"), "numId");
  const definitionOf = (id: string | undefined): XmlNode | undefined =>
    definitions.get(property(instances.get(id), "abstractNumId"));
  const lists = new Map<string, List>();
  // Lists with one definition go on from each other, unless one has a start of its own.
  const sharedCounts = new Map<XmlNode | undefined, List["counts"]>();

  function listOf(id: string): List {
    const linked = styles.chain(property(definitionOf(id), "numStyleLink"));
    const definition = definitionOf(property(nearest(linked, "pPr", "numPr", "numId"))) ?? definitionOf(id);
    const defined = indexBy(children(definition, "lvl"), "ilvl");
    const overrides = indexBy(children(instances.get(id), "lvlOverride"), "ilvl");
    const levels = Array.from({ length: 9 }, (_, at): Level => {
      const override = overrides.get(String(at));
      const node = child(override, "lvl") ?? defined.get(String(at));
      const restart = property(override, "startOverride");
      const { val = "decimal", format: sample = "" } = descendants(node, "numFmt")[0]?.attributes ?? {};
      return {
        node,
        format: val === "custom" ? sample : val,
        start: Number(restart ?? property(node, "start") ?? 0),
        restart: restart === undefined ? undefined : Number(restart),
      };
    });
    return { levels, counts: getOrInsert(sharedCounts, definition, () => []) };
  }

  function written(count: number, format: string): string {
    if (format === "none" || format === "bullet") return "";
    // A custom format is given by example: "001, 002, 003, ...".
    const padded = /^0{1,8}1,/.exec(format)?.[0];
    if (padded) return String(count).padStart(padded.length - 1, "0");
    return numeral(count, format, document.omissions);
  }

  return (holders) => {
    const id = property(nearest(holders, "pPr", "numPr", "numId"));
    if (!id || id === "0") return undefined;
    const { levels, counts } = getOrInsert(lists, id, () => listOf(id));
    const styleLevel = holders
      .slice(1)
      .map(({ attributes }) => levels.findIndex(({ node }) => property(node, "pStyle") === attributes.styleId))
      .find((at) => at >= 0);
    const stated = (from: XmlNode[]): string | undefined => property(nearest(from, "pPr", "numPr", "ilvl"));
    const level = Number(stated(holders.slice(0, 2)) ?? styleLevel ?? stated(holders) ?? 0);
    const own = levels[level];
    if (!own?.node) return undefined;

    levels.forEach((each, at) => {
      if (at < level) counts[at] ??= each.start;
      else if (at === level) counts[at] = each.restart ?? (counts[at] ?? each.start - 1) + 1;
      else if (level < Number(property(each.node, "lvlRestart") ?? at)) counts[at] = undefined;
    });
    own.restart = undefined;

    const pattern = property(own.node, "lvlText")?.slice(0, LONGEST_PATTERN) ?? "";
    if (own.format === "bullet") {
      const font = child(own.node, "rPr", "rFonts")?.attributes.ascii;
      return { level, label: meaningfulBullet(inFont(pattern, font)) ?? "-" };
    }
    const isLegal = isOn(child(own.node, "isLgl"));
    const label = pattern.replace(/%([1-9])/g, (_, place: string) => {
      const { format, start } = levels[Number(place) - 1] ?? own;
      return written(counts[Number(place) - 1] ?? start, isLegal && format !== "decimalZero" ? "decimal" : format);
    });
    return { level, label: label.trim() };
  };
}
