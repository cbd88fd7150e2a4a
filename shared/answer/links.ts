import { unescape as decoded } from "node:querystring";

const URL_PATTERN =
  /\b(?:https?:\/\/|www\.)(?:[^\s<>()[\]"`|\\“”「」【】，。；、！？（）]|\\_|\([^\s()]{0,100}\)){1,4000}/gi;
/** Where a URL may have run into the next field of a CSV file, or into words that take no space. */
const POSSIBLE_END = /[,;']|(?<=\w)\P{ASCII}/u;

export function urlsIn(text: string): string[] {
  return (text.match(URL_PATTERN) ?? []).map((url) => url.replace(/[.,;:!?*_~'’»]{1,9}$/, ""));
}

/** The same for addresses that differ only in scheme, `www.`, escapes, fragment or a closing slash. */
function keysOf(url: string): string[] {
  return [url, url.split(POSSIBLE_END)[0] ?? url].map((each) => {
    const bare = each.replace(/^(?:https?:\/\/)?(?:www\.)?|#.*|\\|(?<=&)amp;/gi, "");
    return decoded(URL.parse(`http://${bare}`)?.href ?? bare).replace(/\/$/, "");
  });
}

/** The URLs that occur nowhere in `known`. */
export function unknownUrls(urls: string[], known: unknown): string[] {
  if (urls.length === 0) return [];
  const keys = new Set<string>();
  const waiting = [known];
  while (waiting.length > 0) {
    const value = waiting.pop();
    if (typeof value === "string") for (const key of urlsIn(value).flatMap(keysOf)) keys.add(key);
    else if (value && typeof value === "object") for (const part of Object.entries(value)) waiting.push(...part);
  }
  return [...new Set(urls)].filter((url) => !keysOf(url).some((key) => keys.has(key)));
}
