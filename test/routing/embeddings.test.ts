import { afterEach, expect, test, vi } from "vitest";
import { createSearchIndex } from "../../shared/search/search-index.ts";
import { memoryBlobs } from "./memory-blobs.ts";

const items = [
  { name: "forecast", description: "Gives the weather." },
  { name: "pay", description: "Sends money." },
  { name: "play", description: "Starts music." },
];
const TOPICS = [/weather|umbrella/, /money|owe/, /music|song/];

/** An embedder that knows three topics, and records what it is asked. */
function setUp(name = "topics", stored = new Map<string, Uint8Array>()) {
  const asked: string[] = [];
  const embed = vi.fn(async (texts: string[]) => {
    asked.push(...texts);
    return texts.map((text) => TOPICS.map((topic) => Number(topic.test(text))));
  });
  return { asked, stored, embed, embedder: { name, embed }, blobs: memoryBlobs(stored), onError: vi.fn() };
}

afterEach(() => vi.useRealTimers());

test("finds an item by meaning or by words, and leaves out the unrelated", async () => {
  const router = createSearchIndex(items, setUp());
  expect(await router.search("umbrella", 10)).toEqual([items[0]]);
  expect(await router.search("pay for an umbrella", 10)).toEqual([items[0], items[1]]);
  expect(await router.search("zebra", 10)).toEqual([]);
});

test("embeds each item once, across searches and restarts", async () => {
  const first = setUp();
  const router = createSearchIndex(items, first);
  expect(first.asked).toEqual([]);
  await Promise.all([router.search("umbrella", 1), router.search("song", 1)]);
  expect(first.asked).toHaveLength(2 + items.length);

  const restarted = setUp("topics", first.stored);
  const get = vi.spyOn(restarted.blobs, "get");
  expect(await createSearchIndex(items, restarted).search("song", 1)).toEqual([items[2]]);
  expect(restarted.asked).toEqual(["song"]);
  expect(get).toHaveBeenCalledOnce();
});

test("embeds only what changed, and everything for another model", async () => {
  const first = setUp();
  await createSearchIndex(items, first).search("song", 1);

  const changed = setUp("topics", first.stored);
  const added = { name: "refund", description: "Returns money." };
  expect(await createSearchIndex([added, ...items], changed).search("song", 1)).toEqual([items[2]]);
  expect(changed.asked).toEqual(["song", "refund: Returns money."]);

  const other = setUp("other", first.stored);
  await createSearchIndex(items, other).search("song", 1);
  expect(other.asked).toHaveLength(1 + items.length);
});

test.each<[string, () => Promise<number[][]>]>([
  ["fails", () => Promise.reject(new Error("503"))],
  ["hangs", () => new Promise(() => {})],
  ["gives no vectors", async () => []],
])("uses keywords while the endpoint %s, and returns to it later", async (_what, fault) => {
  vi.useFakeTimers();
  const vectors = setUp();
  vectors.embed.mockImplementationOnce(fault);
  const router = createSearchIndex(items, vectors);
  const search = router.search("weather", 10);
  await vi.advanceTimersByTimeAsync(5000);
  expect(await search).toEqual([items[0]]);
  expect(vectors.onError).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ code: "embedding_failed" }));

  expect(await router.search("umbrella", 10)).toEqual([]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(await router.search("umbrella", 10)).toEqual([items[0]]);
});

test("goes on embedding a slow catalogue after the search has given up on it", async () => {
  vi.useFakeTimers();
  const vectors = setUp();
  const embed = async (texts: string[]) => {
    if (texts.length > 1) await new Promise((resolve) => setTimeout(resolve, 6000));
    return vectors.embed(texts);
  };
  const router = createSearchIndex(items, { ...vectors, embedder: { name: "slow", embed } });
  const search = router.search("umbrella", 10);
  await vi.advanceTimersByTimeAsync(7000);
  expect(await search).toEqual([]);
  expect(await router.search("umbrella", 10)).toEqual([items[0]]);
});

test("uses vectors that it could not store", async () => {
  const vectors = setUp();
  vi.spyOn(vectors.blobs, "put").mockRejectedValue(new Error("denied"));
  expect(await createSearchIndex(items, vectors).search("umbrella", 10)).toEqual([items[0]]);
  expect(vectors.onError).toHaveBeenCalled();
});
