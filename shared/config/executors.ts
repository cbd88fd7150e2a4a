import * as z from "zod";
import { jsonObjectSchema } from "../util/validation.ts";
import { secretTextSchema } from "./secret-text.ts";

const templateSchema = z.strictObject({ subject: z.string().optional(), markdown: z.string() });

export const emailSchema = z
  .strictObject({
    from: z.string().includes("@"),
    smtp: secretTextSchema.optional(),
    ses: z.boolean().optional(),
    allow: z
      .array(z.string().regex(/^(\*|.+@.+)$/, 'Expected an address or a pattern such as "*@example.com"'))
      .optional(),
    templates: z.record(z.string(), templateSchema).default({}),
  })
  .refine(({ smtp, ses }) => Boolean(smtp) !== Boolean(ses), "Set either smtp or ses: true");
export type EmailSettings = z.infer<typeof emailSchema>;

const tablesSchema = z
  .array(z.string().regex(/^([^.*]+\.)?([^.*]+|\*)$/, 'Expected "table", "schema.table" or "schema.*"'))
  .default([]);

export const postgresSchema = z
  .strictObject({
    url: secretTextSchema,
    /** Tables and views that may be read. Those under `write` may be read too. */
    read: tablesSchema,
    write: tablesSchema,
    /** Where a name with no schema is looked up. */
    schema: z.string().min(1).default("public"),
    /** Functions that statements may call, besides the harmless built-in ones. */
    functions: z.array(z.string()).default([]),
    maxRows: z.int().positive().default(10_000),
    statementTimeoutMs: z.int().positive().max(600_000).default(20_000),
  })
  .refine(
    ({ read, write }) => read.length + write.length > 0,
    "List the tables that tasks may use under read or write",
  );
export type PostgresSettings = z.infer<typeof postgresSchema>;

export const lambdaToolSchema = z.strictObject({
  name: z.string().min(1).max(200),
  description: z.string(),
  functionArn: z
    .string()
    .regex(/^arn:[\w-]+:lambda:[\w-]+:\d{12}:function:.+$/, "Expected arn:aws:lambda:REGION:ACCOUNT:function:NAME"),
  parameters: jsonObjectSchema.optional(),
  returns: jsonObjectSchema.optional(),
  effect: z.enum(["read", "write"]).default("write"),
  idempotent: z.boolean().optional(),
  timeoutMs: z.int().positive().max(840_000).optional(),
});
