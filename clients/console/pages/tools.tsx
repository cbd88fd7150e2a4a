import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { jsonOrText } from "../../../shared/util/exact-json.ts";
import type { ToolInfo } from "../../client.ts";
import { submitting, useAction, useLoad } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { api } from "../state/session.ts";
import { startTask } from "../task/start.ts";
import { AttachButton, UploadList, useUploads } from "../task/uploads.tsx";
import { Field } from "../ui/field.tsx";
import { Button, Icon } from "../ui/icon.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { Await, Empty, Page, Problem } from "../ui/states.tsx";

const MOST_TOOLS = 100;

type Parameter = { type?: unknown; description?: string; enum?: unknown[] };

function Effect({ tool: { effect } }: { tool: ToolInfo }): VNode {
  return <span class={`pill ${effect === "write" ? "tone-waiting" : "tone-idle"}`}>{t.effects[effect]}</span>;
}

export function Tools(): VNode {
  const [q, setQuery] = useState("");
  const [chosen, choose] = useState<ToolInfo>();
  const loaded = useLoad(() => api().tools({ q, limit: MOST_TOOLS }), [q], 200);
  return (
    <Page title={t.tools} lead={t.toolsLead}>
      <div class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label={t.searchTools}
          placeholder={t.searchTools}
          value={q}
          onInput={(event) => setQuery(event.currentTarget.value)}
        />
      </div>
      <Await loaded={loaded}>
        {(tools) =>
          tools.length === 0 ? (
            <Empty icon="search" title={t.noTools} text={t.noToolsText} />
          ) : (
            <ul class="card list">
              {tools.map((tool) => (
                <li key={tool.name}>
                  <button type="button" onClick={() => choose(tool)}>
                    <span class="grow">
                      <code class="clip strong">{tool.name}</code>
                      <span class="clip small muted">{tool.description}</span>
                    </span>
                    <Effect tool={tool} />
                    <Icon name="chevron" />
                  </button>
                </li>
              ))}
            </ul>
          )
        }
      </Await>
      {loaded.value?.length === MOST_TOOLS && <p class="small muted">{t.moreTools}</p>}
      {chosen && (
        <Sheet title={chosen.name} actions={<Effect tool={chosen} />} onClose={() => choose(undefined)}>
          <p class="prewrap">{chosen.description}</p>
          <pre class="code">{chosen.signature}</pre>
          <RunForm tool={chosen} />
        </Sheet>
      )}
    </Page>
  );
}

/** Runs the tool as a plan of one step, so that permissions and the record apply as they do to any task. */
function RunForm({ tool }: { tool: ToolInfo }): VNode {
  const { properties = {}, required = [] } = tool.parameters as {
    properties?: Record<string, Parameter>;
    required?: string[];
  };
  const [values, setValues] = useState(new Map<string, string>());
  const uploads = useUploads();
  const { run, busy, error } = useAction();

  function start(): Promise<unknown> {
    const given = [...values].filter(([, text]) => text !== "");
    const args = given.map(([name, text]) => {
      const type = properties[name]?.type;
      if (type === "number" && /^-?\d+\.\d+$/.test(text)) return [name, Number(text)];
      return [name, type === "string" ? text : jsonOrText(text)];
    });
    return startTask({
      input: t.runOf(tool.name),
      plan: `result = tools[${JSON.stringify(tool.name)}](${JSON.stringify(Object.fromEntries(args), null, 2)})\nanswer(result)`,
      files: uploads.ids,
    });
  }
  return (
    <form class="stack" onSubmit={submitting(() => run(start))}>
      {Object.entries(properties).map(([name, { type, description, enum: choices }]) => (
        <Field
          key={name}
          long
          label={required.includes(name) ? name : t.optional(name)}
          hint={description}
          placeholder={choices?.join(" | ") ?? (typeof type === "string" ? type : "JSON")}
          required={required.includes(name)}
          value={values.get(name) ?? ""}
          onChange={(text) => setValues(new Map(values).set(name, text))}
        />
      ))}
      <UploadList uploads={uploads} />
      <Problem error={error} />
      <div class="row">
        <Button look="primary" icon="play" label={t.run} disabled={busy || !uploads.ids} />
        <AttachButton uploads={uploads} />
      </div>
    </form>
  );
}
