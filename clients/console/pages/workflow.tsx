import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { jsonOrText } from "../../../shared/util/exact-json.ts";
import type { TaskRequest, Workflow } from "../../client.ts";
import { PlanEditor, PlanGraph, usePlanCheck } from "../plan/editor.tsx";
import { submitting, useAction, useLoad } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { go, link } from "../state/route.ts";
import { api } from "../state/session.ts";
import { SaveWorkflow } from "../task/save-workflow.tsx";
import { startTask } from "../task/start.ts";
import { AttachButton, UploadList, useUploads } from "../task/uploads.tsx";
import { DeleteButton } from "../ui/buttons.tsx";
import { Field } from "../ui/field.tsx";
import { Button } from "../ui/icon.tsx";
import { Await, Empty, Page, Problem } from "../ui/states.tsx";

/** A workflow to run or change. With no `name`, a blank plan. */
export function WorkflowPage({ name }: { name?: string }): VNode {
  const loaded = useLoad(() => api().workflows(), []);
  const workflow = loaded.value?.find((each) => each.name === name);
  async function remove(): Promise<void> {
    await api().deleteWorkflow(name as string);
    go("workflows");
  }
  return (
    <Page
      title={name ?? t.writePlan}
      lead={name ? workflow?.description : t.planLead}
      actions={
        workflow?.saved && <DeleteButton label={t.deleteWorkflow} warning={t.deleteWorkflowWarning} onDelete={remove} />
      }
    >
      <Await loaded={loaded}>
        {() =>
          name && !workflow ? (
            <Empty icon="search" title={t.noSuchWorkflow} action={{ href: link("workflows"), label: t.workflows }} />
          ) : (
            <Workbench workflow={workflow} onSaved={loaded.reload} />
          )
        }
      </Await>
    </Page>
  );
}

function Workbench({ workflow, onSaved }: { workflow?: Workflow; onSaved(): void }): VNode {
  const [plan, setPlan] = useState(workflow?.plan ?? "");
  const [values, setValues] = useState(new Map<string, string>());
  const checked = usePlanCheck(plan);
  const uploads = useUploads();
  const [running, saving] = [useAction(), useAction()];
  const unchanged = plan === workflow?.plan;
  const names = (unchanged ? workflow.params : checked.params) ?? [];

  function start(): Promise<unknown> {
    const given = names.flatMap((name) => (values.get(name) ? [[name, jsonOrText(values.get(name) ?? "")]] : []));
    const params: TaskRequest["params"] = Object.fromEntries(given);
    return startTask({ ...(unchanged ? { workflow: workflow.name } : { plan }), params, files: uploads.ids });
  }
  async function save({ name, description }: Workflow): Promise<void> {
    await api().saveWorkflow(name, { plan, description });
    onSaved();
  }

  const runForm = (
    <form class="card padded stack" onSubmit={submitting(() => running.run(start))}>
      <div>
        <h2>{t.parameters}</h2>
        <p class="small muted">{names.length > 0 ? t.parametersHint : t.noParameters}</p>
      </div>
      {names.map((name) => (
        <Field
          key={name}
          label={name}
          value={values.get(name) ?? ""}
          onChange={(text) => setValues(new Map(values).set(name, text))}
        />
      ))}
      <UploadList uploads={uploads} />
      <Problem error={running.error} />
      <div class="row">
        <Button
          look="primary"
          icon="play"
          label={t.run}
          disabled={running.busy || !uploads.ids || !(unchanged || checked.valid)}
        />
        <AttachButton uploads={uploads} />
      </div>
    </form>
  );
  return (
    <>
      {workflow && runForm}
      <PlanEditor plan={plan} checked={checked} onChange={setPlan} />
      <PlanGraph checked={checked} />
      {!workflow && runForm}
      <Problem error={saving.error} />
      {!unchanged && (
        <div class="row">
          {workflow?.saved && (
            <Button
              label={t.saveChanges}
              disabled={saving.busy || !checked.valid}
              onClick={() => saving.run(() => save(workflow))}
            />
          )}
          <SaveWorkflow plan={plan} disabled={!checked.valid} />
        </div>
      )}
    </>
  );
}
