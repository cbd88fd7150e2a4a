import * as z from "zod";
import type { Digest } from "../views/digest.ts";
import type { LambdaContext } from "./services.ts";

/** What the state machine sends each function. */
export const stateInputSchema = z.object({
  /** `$$.Execution.Name`, which names the task and the run. */
  execution: z.string(),
  /** The state's input: the last digest, with `failure` added by a Catch, or at first the execution's own input. */
  state: z.unknown(),
  /** For Route alone. `abandon` follows a failure of Plan, `recover` any other, and `wait` brings a task token. */
  action: z.enum(["route", "abandon", "recover", "wait"]).optional(),
  token: z.string().optional(),
});
export type StateInput = z.infer<typeof stateInputSchema>;

export type StateHandler = (event: unknown, lambda: LambdaContext) => Promise<Digest>;
