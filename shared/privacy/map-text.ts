import { isObject, type Json } from "../util/json.ts";

/** `field` names the field that holds the text. A key or an item of a list has none. */
type Change = (text: string, field: string) => string;

/** Changes each string, number and key of a value. What does not change is not copied, and keeps its type. */
export function mapText(value: Json, change: Change, field = ""): Json {
  if (typeof value === "string") return change(value, field);
  if (typeof value === "number") {
    const text = change(String(value), field);
    return text === String(value) ? value : text;
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => mapText(item, change));
    return items.every((item, index) => Object.is(item, value[index])) ? value : items;
  }
  if (!isObject(value)) return value;
  let isSame = true;
  const entries = Object.keys(value).map((key) => {
    const entry = [change(key, ""), mapText(value[key] as Json, change, key)];
    isSame &&= entry[0] === key && Object.is(entry[1], value[key]);
    return entry;
  });
  return isSame ? value : Object.fromEntries(entries);
}
