import type { VNode } from "preact";
import type { PlanCheck } from "../../client.ts";
import { useLoad } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { api } from "../state/session.ts";
import { Exact } from "../ui/exact.tsx";
import { Problem } from "../ui/states.tsx";
import { Graph } from "./graph.tsx";
import { nodesOf } from "./nodes.ts";

const TYPING_PAUSE_MS = 250;

type Checked = Partial<PlanCheck> & { valid: boolean };

export function usePlanCheck(plan: string): Checked {
  const check = async (): Promise<PlanCheck & { plan: string }> => ({ ...(await api().checkPlan(plan)), plan });
  const { value, error } = useLoad(check, [plan], TYPING_PAUSE_MS);
  if (plan.trim() === "") return { valid: false };
  if (error) return { valid: false, error: { code: "unchecked", message: error.message } };
  return { ...value, valid: value?.plan === plan && !value.error };
}

export function PlanText({ text }: { text: string }): VNode {
  return (
    <div class="lines">
      {text
        .trimEnd()
        .split("\n")
        .map((line) => (
          <div>
            <Exact text={line} />
          </div>
        ))}
    </div>
  );
}

/** The text box lies over a copy of its lines, which gives it its height, its line numbers and its faulty line. */
export function PlanEditor({
  plan,
  checked,
  onChange,
}: {
  plan: string;
  checked: Checked;
  onChange(plan: string): void;
}): VNode {
  const faultyLine = Number(/\bline (\d+)/i.exec(checked.error?.message ?? "")?.[1]);
  return (
    <div class="stack tight">
      <div class="editor">
        <div class="lines" aria-hidden="true">
          {plan.split("\n").map((line, index) => (
            <div class={index + 1 === faultyLine ? "faulty" : ""}>{line}</div>
          ))}
        </div>
        <textarea
          aria-label={t.views.plan}
          aria-invalid={checked.error !== undefined}
          placeholder={"page = fetch_url({ url: params.url })\nanswer(page.text)"}
          spellcheck={false}
          autocapitalize="off"
          value={plan}
          onInput={(event) => onChange(event.currentTarget.value)}
        />
      </div>
      <Problem error={checked.error} />
    </div>
  );
}

export function PlanGraph({ checked: { graph } }: { checked: Checked }): VNode | null {
  return graph?.length ? <Graph nodes={nodesOf(new Map([[1, graph]]), [])} /> : null;
}
