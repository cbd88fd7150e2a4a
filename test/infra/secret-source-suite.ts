import { expect, test } from "vitest";
import type { SecretSource } from "../../shared/config/secrets.ts";

/** What every secret source does. `open` stores `values`, and gives a source for the manifest's `names`. */
export function secretSourceSuite(open: (values: Record<string, string>, names: string[]) => Promise<SecretSource>) {
  test("gives the named secrets exactly, each time, and no other", async () => {
    const named = { KEY: ' p"a\\ss\n密码 ', OTHER: "0" };
    const source = await open({ ...named, UNLISTED: "x" }, ["KEY", "OTHER"]);
    expect([await source.all(), await source.all()]).toEqual([named, named]);
  });

  test("leaves out those that are missing or empty", async () => {
    const source = await open({ EMPTY: "" }, ["EMPTY", "MISSING", "constructor"]);
    expect(Object.keys(await source.all())).toEqual([]);
  });
}
