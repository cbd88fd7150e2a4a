import { messageOf } from "../../util/errors.ts";
import { chatEndpoints, type Endpoint, endpointFor, labelOf, type ModelServices, namedEndpoint } from "../endpoint.ts";
import type { Ask } from "../types.ts";
import { chatWith } from "./chat.ts";
import { createEmbedder } from "./embedder.ts";
import { modelNotSet } from "./fallback.ts";
import { quirksOf, usesTextProtocol } from "./request.ts";

export type ProbeResult = { name: string; ok: boolean; detail: string };

const PROBE_MS = 120_000;

const TOOL = {
  name: "get_order",
  description: "Gets the status of an order.",
  parameters: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
};
const ASK: Ask = {
  role: "planner",
  messages: [{ role: "user", content: "What is the status of order A17? Use the get_order tool." }],
  tools: [TOOL],
};

/** Tries each distinct endpoint once, with no fallback to hide a fault. */
export async function probeModels(services: ModelServices): Promise<ProbeResult[]> {
  const probes = chatEndpoints(services).map(({ uses, endpoint }) =>
    report(`model (${uses.join(", ")})`, probeChat(services, endpoint)),
  );
  if (!endpointFor(services, { role: "planner" })) {
    probes.unshift(report("model (planner)", Promise.reject(await modelNotSet(services))));
  }
  const embedding = namedEndpoint(services, "embedding");
  if (embedding) probes.push(report("model (embedding)", probeEmbedding(services, embedding)));
  return Promise.all(probes);
}

function report(name: string, probe: Promise<string>): Promise<ProbeResult> {
  return probe.then(
    (detail) => ({ name, ok: true, detail }),
    (error: unknown) => ({ name, ok: false, detail: messageOf(error) }),
  );
}

async function probeChat(services: ModelServices, endpoint: Endpoint): Promise<string> {
  const endsAt = performance.now() + PROBE_MS;
  const { calls } = await chatWith(endpoint, { services, ask: ASK, endsAt, hasDelivered: () => false });
  const asText = usesTextProtocol(endpoint, quirksOf(endpoint));
  const label = labelOf(endpoint);
  if (calls?.some(({ name, malformed }) => name === TOOL.name && !malformed)) {
    return `${label} called a tool ${asText ? "through the text protocol" : "natively"}.`;
  }
  const { names } = endpoint;
  const advice = asText
    ? `Choose a stronger model in ${names.model}.`
    : `Turn on the server's tool calling, or set ${names.settings}.toolCalling to false.`;
  throw new Error(`${label} answered, but did not call the test tool. ${advice}`);
}

async function probeEmbedding(services: ModelServices, endpoint: Endpoint): Promise<string> {
  const [vector] = await createEmbedder(services, { ...endpoint, totalSeconds: PROBE_MS / 1000 })(["test"]);
  return `${labelOf(endpoint)} returned a vector of ${vector?.length} numbers.`;
}
