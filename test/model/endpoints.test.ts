import { afterEach, describe, expect, test, vi } from "vitest";
import { connect } from "../../shared/model/client/connection.ts";
import { probeModels } from "../../shared/model/client/probe.ts";
import { type Endpoint, namedEndpoint } from "../../shared/model/endpoint.ts";
import { clientOf } from "../../shared/model/protocols/chat-completions/client.ts";
import { failure as refusal } from "../support/scripted-model.ts";
import { clientFor, endpointAt, errorOf, question, serve } from "./harness.ts";

const secrets = { OPENAI_API_KEY: "default-key", OTHER: "other-key" };

afterEach(() => void vi.unstubAllEnvs());

describe("choosing a model", () => {
  test("the target's model comes first, then the role's, the planner's and the default", () => {
    const defaultModel = { model: "default" };
    const { models } = clientFor({
      defaultModel,
      models: { planner: "big", steps: { model: "small", contextTokens: 8000 } },
    });
    expect(models.describe({ role: "steps", model: "own" })?.name).toBe("own");
    expect(models.describe({ role: "steps" })).toEqual({ name: "small", contextTokens: 8000 });
    expect(models.describe({ role: "summary" })).toEqual({ name: "big", contextTokens: 32_000 });
    expect(clientFor({ defaultModel }).models.describe({ role: "summary" })?.name).toBe("default");
  });

  test("with a key and no model, the error asks for ERRAND_MODEL alone", async () => {
    const { models, failure } = clientFor({ secrets });
    expect(models.describe({ role: "planner" })).toBeUndefined();
    expect(await failure()).toMatchObject({
      code: "model_not_set",
      message: expect.stringContaining("ERRAND_MODEL to"),
    });
  });

  test("a base URL with no scheme is named as the fault", async () => {
    const { failure } = clientFor({ defaultModel: { model: "m", baseUrl: "localhost/v1" } });
    expect(await failure()).toMatchObject({
      code: "model_unreachable",
      message: expect.stringContaining("OPENAI_BASE_URL"),
    });
  });
});

describe("keys", () => {
  test("the default key goes to the default origin and to no other", async () => {
    const [home, other] = [await serve(["ok"]), await serve(["ok"])];
    const { chat } = clientFor({ secrets, defaultModel: { model: "m", baseUrl: home.url } });
    await chat();
    await chat({ model: endpointAt(home.url) });
    await chat({ model: endpointAt(other.url) });
    await chat({ model: endpointAt(other.url, { apiKey: { secret: "OTHER" } }) });
    expect(home.requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer default-key",
      "Bearer default-key",
    ]);
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer other-key"]);
  });

  test("nothing from the environment reaches the server", async () => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "leak");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "x-token: leak");
    const [server, decoy] = [await serve(["ok"]), await serve(["ok"])];
    vi.stubEnv("OPENAI_BASE_URL", decoy.url);
    await clientFor({ defaultModel: { model: "m", baseUrl: server.url } }).chat();
    expect(JSON.stringify(server.requests[0]?.headers)).not.toContain("leak");
  });

  test.each([
    ["OpenAI with no key", {}, undefined],
    ["a key with a line break", { OPENAI_API_KEY: "sk-1\nsk-2" }, "http://127.0.0.1/v1"],
  ])("%s is refused before any request", async (_, secrets, baseUrl) => {
    const { services } = clientFor({ secrets, models: { planner: "m" }, defaultModel: { baseUrl } });
    const error = await errorOf(connect(namedEndpoint(services, "planner") as Endpoint, services.secrets));
    expect(error).toMatchObject({ code: "model_auth", message: expect.stringContaining("OPENAI_API_KEY") });
    expect(error.message).not.toContain("sk-1");
  });

  test.each([
    [
      "bedrock-mantle.eu-west-1.api.aws",
      undefined,
      /^AWS4-HMAC-SHA256 Credential=test\/\d+\/eu-west-1\/bedrock-mantle\//,
    ],
    ["bedrock-runtime.us-west-2.amazonaws.com", undefined, /\/us-west-2\/bedrock\/aws4_request/],
    ["bedrock-mantle.eu-west-1.api.aws", "own", /^Bearer own$/],
  ])("a request for %s with the key %s is authorized as Bedrock expects", async (host, apiKey, expected) => {
    vi.stubEnv("AWS_PROFILE", undefined);
    const { url, requests } = await serve(["ok"]);
    const { services } = clientFor({
      secrets,
      models: { planner: endpointAt(`https://${host}/openai/v1`, { apiKey }) },
    });
    const onLoopback = { ...(namedEndpoint(services, "planner") as Endpoint), baseUrl: url };
    const client = clientOf(await connect(onLoopback, services.secrets));
    await client.chat.completions.create({ model: "m", messages: [{ role: "user", content: question.content }] });
    expect(requests[0]?.headers.authorization).toMatch(expected);
  });
});

describe("embeddings", () => {
  test("keep their order, within a server's limits on batch size and length", async () => {
    const { url } = await serve([], {
      embed(texts) {
        if (texts.length > 10) return refusal(400, "batch size is invalid, it should not be larger than 10");
        if (texts.some(({ length }) => length > 600)) return refusal(500, "input is too large to process");
        return texts.map((text) => [Number.parseInt(text, 10)]);
      },
    });
    const { models } = clientFor({ models: { embedding: endpointAt(url) } });
    const numbers = Array.from({ length: 70 }, (_, index) => index);
    const vectors = await models.embedder?.embed(numbers.map((number) => `${number}${" x".repeat(number * 10)}`));
    expect(vectors?.flat()).toEqual(numbers);
  });
});

describe("probing", () => {
  test("each distinct endpoint is tried once, and a fault says what to fix", async () => {
    const good = await serve([{ calls: [{ name: "get_order", args: { id: "A17" } }] }], { embed: () => [[1, 2]] });
    const [chatty, locked] = [await serve(["It shipped."]), await serve([refusal(401, "No")])];
    const [planner, steps, fallback, embedding] = [good, chatty, locked, good].map(({ url }) => endpointAt(url));
    expect(await probeModels(clientFor({ models: { planner, steps, fallback, embedding } }).services)).toEqual([
      { name: "model (planner, summary)", ok: true, detail: expect.stringContaining("natively") },
      { name: "model (steps)", ok: false, detail: expect.stringContaining("models.steps.toolCalling") },
      { name: "model (fallback)", ok: false, detail: expect.stringContaining("models.fallback.apiKey") },
      { name: "model (embedding)", ok: true, detail: expect.stringContaining("2 numbers") },
    ]);
    expect(good.requests).toHaveLength(1);
  });

  test("no model at all is a fault", async () => {
    expect(await probeModels(clientFor({}).services)).toMatchObject([
      { ok: false, detail: expect.stringContaining("ERRAND_MODEL") },
    ]);
  });
});
