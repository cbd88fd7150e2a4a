import { createHandler } from "../../functions/events/handler.ts";
import type { Fired } from "../../functions/events/triggers/fire.ts";
import { urlOf } from "../../shared/config/triggers.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { authenticate } from "../../shared/service/keys.ts";
import { requireAdmin } from "../../shared/service/principal.ts";
import type { ReadObject } from "../../shared/store/objects.ts";
import { httpStatusOf } from "../../shared/util/error-codes.ts";
import { failureOf } from "../../shared/util/errors.ts";
import { parseExactJson } from "../../shared/util/json.ts";

type Serve = (request: Request) => Response | Promise<Response>;

/**
 * Adds `POST /local/events`, which stands in for invoking the events function. It takes a form with the `event`,
 * and pairs of `url` and `content` for the objects that S3 would hold.
 */
export function withFireRoute(services: Services, api: Serve): Serve {
  return async (request) => {
    if (request.method !== "POST" || new URL(request.url).pathname !== "/local/events") return api(request);
    try {
      requireAdmin(await authenticate(services, request.headers.get("authorization")), "fire triggers");
      return Response.json({ fired: await fireForm(services, await request.formData()) });
    } catch (cause) {
      const error = failureOf(cause);
      return Response.json({ error }, { status: httpStatusOf(error.code) });
    }
  };
}

async function fireForm(services: Services, form: FormData): Promise<Fired[]> {
  const readObject: ReadObject = async (object) => {
    const content = form.getAll("content")[form.getAll("url").indexOf(urlOf(object))];
    return content instanceof Blob ? new Uint8Array(await content.arrayBuffer()) : services.readObject(object);
  };
  const fired: Fired[] = [];
  await createHandler({ ...services, readObject }, (one) => fired.push(one))(parseExactJson(String(form.get("event"))));
  return fired;
}
