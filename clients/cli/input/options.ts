import { type Command, InvalidArgumentError } from "commander";
import { jsonOrText } from "../../../shared/util/exact-json.ts";
import type { JsonObject } from "../../../shared/util/json.ts";

export const DEFAULT_DATA = ".errand";
export const DEFAULT_OUT = "errand-output";

export type StackOptions = { config?: string; data: string };
export type CommonOptions = StackOptions & { json?: boolean };
export type FollowOptions = CommonOptions & { out: string };

export function withConfigOption(command: Command): Command {
  return command.option("--config <file>", "the config (default: errand.config.ts, .js or .mjs)");
}

export function withStackOptions(command: Command): Command {
  return withConfigOption(command).option("--data <dir>", "where the local stack keeps its data", DEFAULT_DATA);
}

export function withJsonOption(command: Command): Command {
  return command.option("--json", "print JSON");
}

export function withCommonOptions(command: Command): Command {
  return withStackOptions(withJsonOption(command));
}

export function withFollowOptions(command: Command): Command {
  return withCommonOptions(command.option("--out <dir>", "where the task's files are saved", DEFAULT_OUT));
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`Give a whole number, ${range}.`);
  };
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

export function param(text: string, earlier: JsonObject = {}): JsonObject {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...earlier, [name]: jsonOrText(value) };
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  errand ${line}`).join("\n")}`;
}
