import type { Faults } from "./faults.ts";
import type { StandIns } from "./stand-ins.ts";

// biome-ignore lint/suspicious/noExplicitAny: these take whatever value the plan has
type Value = any;

export type Fields = {
  field(object: Value, key: PropertyKey, line: number, source: string, use?: "tested" | "kept" | "opened"): unknown;
  withFields(object: Value, paths: PropertyKey[][], line: number, source: string): unknown;
  withMethod(object: Value, name: PropertyKey, line: number, source: string): unknown;
};

/** Reads that fail loudly, where JavaScript would carry `undefined` into an answer or a write. */
export function createFields({ raise, stop }: Faults, standIns: StandIns): Fields {
  /** `throws` is whether JavaScript would throw here too. */
  function missing(message: string, object: Value, line: number, source: string, throws: boolean): Error {
    const origin = { code: "missing_field", line, unfitCallId: standIns.supplierOf(object, source) };
    return throws && origin.unfitCallId === undefined ? raise(message, origin, TypeError) : stop(message, origin);
  }

  function namesOf(object: object): string {
    const names = [...Object.keys(object), ...(object instanceof Error ? ["message"] : [])];
    return names.slice(0, 40).join(", ") + (names.length > 40 ? `, and ${names.length - 40} more` : "");
  }

  function describe(value: Value): string {
    if (value === undefined || value === null) return `It is ${value}.`;
    if (typeof value !== "object") return `It is a ${typeof value}.`;
    if (!Array.isArray(value)) return namesOf(value) ? `Its fields are: ${namesOf(value)}.` : "It has no fields.";
    const [first] = value;
    const items = typeof first === "object" && first !== null ? `, whose fields are: ${namesOf(first)}` : "";
    return `It is an array of ${value.length} item${value.length === 1 ? "" : "s"}${items}.`;
  }

  /** For a result that was taken for the list inside it, such as a query's rows. */
  function pointToList(value: Value, source: string): string {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return "";
    const lists = Object.keys(value).filter((name) => Array.isArray(value[name]));
    const name = lists.find((list) => list === "rows" || typeof value[list][0] === "object") ?? lists[0];
    return name === undefined ? "" : ` The list is ${source}.${name}.`;
  }

  const field: Fields["field"] = (object, key, line, source, use) => {
    const value = object?.[key];
    if (standIns.any && value !== undefined) standIns.noteRead(object, value);
    if (value !== undefined) return value;
    const isIndex = typeof key === "number" && (Array.isArray(object) || typeof object === "string");
    if (object !== undefined && object !== null) {
      if (use === "tested" || (use === "kept" && isIndex) || key in Object(object)) return undefined;
    }
    const wanted = isIndex ? `item ${key}` : `field "${String(key)}"`;
    const wantsList = typeof key === "number" || key === "length";
    const advice = (wantsList && pointToList(object, source)) || " If it may be absent, use ?. or ??.";
    const throws = object === undefined || object === null || use === "opened";
    throw missing(`${source} has no ${wanted}. ${describe(object)}${advice}`, object, line, source, throws);
  };

  return {
    field,
    withFields(object, paths, line, source) {
      for (const path of paths) {
        let [value, name] = [object, source];
        for (const key of path) [value, name] = [field(value, key, line, name), `${name}.${String(key)}`];
      }
      return object;
    },
    withMethod(object, name, line, source) {
      if (typeof object?.[name] === "function") return object;
      const fault = name === Symbol.iterator ? "is not a list" : `has no method "${String(name)}"`;
      const advice = name in Array.prototype ? pointToList(object, source) : "";
      throw missing(`${source} ${fault}. ${describe(object)}${advice}`, object, line, source, true);
    },
  };
}
