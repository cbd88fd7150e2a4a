import { counted } from "../../../../shared/util/text.ts";

const KINDS = {
  picture: (count: number) => `${counted(count, "picture")} with no alt text`,
  object: (count: number) => counted(count, "embedded object"),
  chart: (count: number) => `${counted(count, "chart")} with no saved data`,
  field: (count: number) => `${counted(count, "field")} with no saved value`,
};

/** Gathers what a reader could not show, to say it once. */
export class Omissions {
  readonly #counts = new Map<keyof typeof KINDS, number>();
  readonly #remarks = new Set<string>();

  add(kind: keyof typeof KINDS): void {
    this.#counts.set(kind, (this.#counts.get(kind) ?? 0) + 1);
  }

  has(kind: keyof typeof KINDS): boolean {
    return this.#counts.has(kind);
  }

  remark(note: string): void {
    this.#remarks.add(note);
  }

  notes(): string[] {
    const items = [...this.#counts].map(([kind, count]) => KINDS[kind](count));
    return [...(items.length ? [`Left out ${items.join(", ")}.`] : []), ...this.#remarks];
  }
}
