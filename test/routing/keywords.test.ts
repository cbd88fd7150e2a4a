import { expect, test } from "vitest";
import { createSearchIndex, type Searchable } from "../../shared/search/search-index.ts";

const items: Searchable[] = [
  { name: "getHTTPStatusCode", description: "" },
  { name: "book_flight", description: "Reserves a seat on a plane." },
  { name: "flight", description: "Tracks one." },
  { name: "flight_flight_delays", description: "Flight delays for a flight." },
  { name: "video", description: "Plays YouTube clips in a café." },
  { name: "文本字数计算工具", description: "计算文本的字数" },
  { name: "tenki", description: "明日の天気を調べます" },
  { name: "hwanyul", description: "환율을 조회합니다" },
  {
    name: "convert",
    description: "Changes units.",
    parameters: {
      properties: { to: { anyOf: [{ enum: ["kelvin"] }] }, rows: { items: { properties: { altitude: {} } } } },
    },
  },
];
const router = createSearchIndex(items);
const namesFor = async (...search: Parameters<typeof router.search>) =>
  (await router.search(...search)).map(({ name }) => name);

test.each([
  ["words inside a name", "http status", "getHTTPStatusCode"],
  ["other forms of a word", "booking reservations", "book_flight"],
  ["a brand in lower case", "youtube", "video"],
  ["a word without its accent", "cafe", "video"],
  ["full-width letters", "ＨＴＴＰ", "getHTTPStatusCode"],
  ["Chinese", "这句话有多少个字？", "文本字数计算工具"],
  ["English set in Chinese", "打开YouTube看看", "video"],
  ["Japanese", "東京の天気は", "tenki"],
  ["Korean", "오늘 환율", "hwanyul"],
  ["a parameter's choices", "in kelvin", "convert"],
  ["a nested parameter's name", "altitude", "convert"],
  ["an exact name", "flight", "flight"],
])("matches %s", async (_what, query, name) => {
  expect(await namesFor(query, 1)).toEqual([name]);
});

test.each(["", "  ?! ", "what is the", "我的", "zebra", "constructor __proto__"])(
  "finds nothing for %j",
  async (query) => {
    expect(await namesFor(query, 10)).toEqual([]);
  },
);

test("applies the filter before the limit", async () => {
  expect(await namesFor("flight delays", 1, ({ name }) => name.startsWith("book"))).toEqual(["book_flight"]);
});

test("reads only the two ends of a very long query", async () => {
  const filler = "zebra ".repeat(100_000);
  expect((await namesFor(`kelvin ${filler} plane ${filler} youtube`, 10)).sort()).toEqual(["convert", "video"]);
});

test("takes an empty catalogue, and items that share a name", async () => {
  expect(await createSearchIndex([]).search("plane", 5)).toEqual([]);
  const twins = [1, 2].map((id) => ({ id, name: "plane", description: "" }));
  expect(await createSearchIndex(twins).search("planes", 5)).toEqual(twins);
});
