import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type * as z from "zod";
import type { Services } from "../../shared/runtime/services.ts";
import { findAgent, type Principal } from "../../shared/service/submit.ts";
import { deleteItem, getItem, listItems, putItem } from "../../shared/store/table.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { isoTime } from "../../shared/util/text.ts";
import {
  deletedSchema,
  type keyInfoSchema,
  keyListSchema,
  keyRequestSchema,
  newKeySchema,
} from "../../shared/views/api-schemas.ts";
import type { Api } from "./route-spec.ts";

type KeyInfo = z.infer<typeof keyInfoSchema>;

const KEYS = "KEYS";
const ADMIN = "admin";

// A key is 192 random bits, so a plain hash is as good as a slow one.
function hashOf(key: string): Buffer {
  return createHash("sha256").update(key).digest();
}

export async function authenticate({ secrets, table }: Services, header = ""): Promise<Principal> {
  const key = /^Bearer +(\S+)$/i.exec(header)?.[1];
  if (!key) throw new ErrandError("unauthorized", "Send a key in the header `Authorization: Bearer KEY`.");
  const adminKey = (await secrets.all()).ERRAND_API_KEY;
  if (adminKey && timingSafeEqual(hashOf(key), hashOf(adminKey))) return { user: ADMIN };
  const info = await getItem<KeyInfo>(table, { pk: KEYS, sk: hashOf(key).toString("hex") });
  if (!info) throw new ErrandError("unauthorized", "This key is not valid. It may have been revoked.");
  return { user: info.user, tools: info.tools, agent: info.agent };
}

/** A key with bounds of its own must not be able to mint one without them. */
export function requireAdmin({ user, tools, agent }: Principal, deed = "manage keys"): void {
  if (user !== ADMIN || tools || agent) throw new ErrandError("forbidden", `Only admin can ${deed}.`);
}

export function keyRoutes({ route, services: { table, manifest, clock } }: Api): void {
  route(
    { method: "post", path: "/v1/keys", summary: "Make a key for a user", body: keyRequestSchema, reply: newKeySchema },
    async ({ principal, body }) => {
      requireAdmin(principal);
      findAgent(manifest, body.agent);
      const key = `errand_${randomBytes(24).toString("base64url")}`;
      const hash = hashOf(key).toString("hex");
      const info: KeyInfo = { ...body, id: `k_${hash.slice(0, 12)}`, createdAt: isoTime(clock.now()) };
      await putItem(table, { pk: KEYS, sk: hash, data: info });
      return { ...info, key };
    },
  );

  route({ method: "get", path: "/v1/keys", summary: "List keys", reply: keyListSchema }, async ({ principal }) => {
    requireAdmin(principal);
    const keys = (await listItems<KeyInfo>(table, KEYS)).map(({ data }) => data);
    return { keys: keys.sort((a, b) => a.createdAt.localeCompare(b.createdAt)) };
  });

  route(
    { method: "delete", path: "/v1/keys/:id", summary: "Revoke a key", reply: deletedSchema },
    async ({ principal, param }) => {
      requireAdmin(principal);
      const id = param("id");
      const [item] = await listItems<KeyInfo>(table, KEYS, { after: id.slice(2, 14) }, 1);
      if (item?.data.id !== id) throw new ErrandError("not_found", `There is no key with the id ${id}.`);
      await deleteItem(table, item);
      return { deleted: true as const };
    },
  );
}
