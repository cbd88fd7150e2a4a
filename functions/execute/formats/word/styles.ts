import { child, children, indexBy, property, type XmlNode } from "../office/xml.ts";
import { isTrue } from "../office/xml-walk.ts";

const LONGEST_CHAIN = 50;

/** A Word document's styles. */
export class Styles {
  readonly #byId: Map<string | undefined, XmlNode>;
  readonly #chains = new Map<string | undefined, XmlNode[]>();
  readonly #usual: string | undefined;

  constructor(root: XmlNode | undefined) {
    const all = children(root, "style");
    this.#byId = indexBy(all, "styleId");
    this.#usual = all.find(
      ({ attributes }) => attributes.type === "paragraph" && isTrue(attributes.default),
    )?.attributes.styleId;
  }

  /** A style, then those that it is based on. */
  chain(id: string | undefined): XmlNode[] {
    let chain = this.#chains.get(id);
    if (chain) return chain;
    chain = [];
    let style = this.#byId.get(id);
    while (style && chain.length < LONGEST_CHAIN) {
      chain.push(style);
      style = this.#byId.get(property(style, "basedOn"));
    }
    this.#chains.set(id, chain);
    return chain;
  }

  /** All that may hold a paragraph's properties, nearest first. */
  behind(paragraph: XmlNode): XmlNode[] {
    return [paragraph, ...this.chain(property(paragraph, "pPr", "pStyle") ?? this.#usual)];
  }
}

/** The element at a path, from the first holder that has it. */
export function nearest(holders: XmlNode[], ...path: string[]): XmlNode | undefined {
  for (const holder of holders) {
    const found = child(holder, ...path);
    if (found) return found;
  }
  return undefined;
}

/** From 1 to 6, or 0 for body text. */
export function headingLevel(holders: XmlNode[]): number {
  const name = property(holders[1], "name") ?? property(holders[0], "pPr", "pStyle") ?? "";
  if (/^title$/i.test(name)) return 1;
  const level = Number(
    /^heading ?(\d)$/i.exec(name)?.[1] ?? Number(property(nearest(holders, "pPr", "outlineLvl"))) + 1,
  );
  return level >= 1 && level <= 9 ? Math.min(level, 6) : 0;
}
