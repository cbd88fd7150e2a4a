import { dirname } from "node:path";
import { CACHE_FOLDER, ownModule } from "../../../infra/project/own-files.ts";
import type { Services } from "../../../shared/runtime/services.ts";
import { indent, oneLine, paint, say } from "../output/terminal.ts";

const FRAME = /^\s+at /;
/** Frames in Node, or in Errand as it is installed or compiled, say nothing about a tool's bug. */
const NOT_THE_USERS = ["node:internal", dirname(ownModule("functions/execute/handler")), CACHE_FOLDER];

function usersFrames(stack: string): string[] {
  const frames = stack.split("\n").filter((line) => FRAME.test(line));
  return frames.filter((frame) => !NOT_THE_USERS.some((place) => frame.includes(place))).map(oneLine);
}

function sayEntry(heading: string, facts: object | undefined, frames: string[]): void {
  say(paint("yellow", oneLine(`${heading} ${facts ? JSON.stringify(facts) : ""}`)));
  if (frames.length > 0) say(paint("dim", indent(frames.join("\n"), "    ")));
}

/** For `errand dev`: every warning and error. */
export const devLog: Services["log"] = (level, message, facts) => {
  if (level === "info") return;
  const { stack = "", ...others } = facts ?? {};
  sayEntry(`${level}: ${message}`, facts && others, usersFrames(String(stack)));
};

/** For a command's own stack. What goes wrong in a task shows in its progress, which lacks only where a tool threw. */
export function commandLog(): Services["log"] {
  const shown = new Set<string>();
  return (level, message, facts) => {
    if (!facts?.taskId) return devLog(level, message, facts);
    const frames = usersFrames(String(facts.stack ?? ""));
    const place = `${facts.tool} ${frames[0]}`;
    if (frames.length === 0 || shown.has(place)) return;
    shown.add(place);
    sayEntry(`${facts.tool} threw: ${facts.error}`, undefined, frames);
  };
}
