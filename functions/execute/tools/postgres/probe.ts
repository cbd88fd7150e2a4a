import type { Config } from "../../../../shared/config/config.ts";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { listTables } from "./catalogue.ts";
import { qualified } from "./tables.ts";

/** Reads only the catalogue. */
export async function probe({ postgres }: Config, reveal: Reveal): Promise<string> {
  if (!postgres) throw new ErrandError("not_configured", "Add the `postgres` setting to errand.config.ts.");
  const tables = await listTables(postgres, { reveal });
  const found = new Set(tables.flatMap(({ schema, name }) => [`${schema}.${name}`, `${schema}.*`]));
  const missing = [...postgres.read, ...postgres.write].filter((entry) => !found.has(qualified(postgres, entry)));
  if (missing.length > 0) {
    const advice = "Correct postgres.read and postgres.write, or GRANT the role access.";
    throw new ErrandError("bad_config", `The database role finds no table for ${missing.join(", ")}. ${advice}`);
  }
  return `PostgreSQL is ready, with ${tables.length} allowed tables.`;
}
