import type { Entry } from "../protocol.ts";
import { createControl } from "./control.ts";
import { createFaults } from "./faults.ts";
import { createFields } from "./fields.ts";
import { installLibrary, type Locales } from "./library.ts";
import { createPlan } from "./plan.ts";
import { createScheduler } from "./scheduler.ts";
import { startScript } from "./script.ts";
import { createStandIns } from "./stand-ins.ts";

// The functions in this folder run inside the VM, which is given their text. So each must stand alone: it may import
// types, but no values, and may use nothing else from its own file.
const parts = {
  createControl,
  createFaults,
  createFields,
  createPlan,
  createScheduler,
  createStandIns,
  installLibrary,
  startScript,
};

function boot(guest: typeof parts, locales: Locales): Record<Entry | "flush", (...args: string[]) => unknown> {
  const { parse } = JSON;
  guest.installLibrary(locales);
  const scheduler = guest.createScheduler();
  const faults = guest.createFaults();
  const control = guest.createControl(scheduler, faults);
  const standIns = guest.createStandIns(faults);
  const plan = guest.createPlan(scheduler, control, faults, standIns);
  let flush = plan.flush;
  return {
    startPlan(setup = "") {
      Object.assign(globalThis, {
        plan: { ...faults, ...guest.createFields(faults, standIns), standIns, ...control, ...plan },
      });
      plan.start(parse(setup));
    },
    settle: (id = "", outcome = "") => plan.settle(parse(id), parse(outcome)),
    seal: plan.seal,
    startScript(code = "", input = "") {
      flush = guest.startScript(parse(code), parse(input));
    },
    flush: () => flush(),
  };
}

const partsSource = Object.entries(parts).map(([name, part]) => `${name}:${part}`);

/** Sets the global `guest`. It expects the global `locales`. esbuild's `keepNames` puts `__name` in the text; with `minify` as well, that helper is renamed and the guest breaks. */
export const GUEST_SOURCE = `var __name = (value) => value; var guest = (${boot})({${partsSource}}, locales);`;
