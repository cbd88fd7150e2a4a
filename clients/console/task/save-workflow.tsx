import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { submitting, useAction, useLoad } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Field } from "../ui/field.tsx";
import { Button } from "../ui/icon.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { Problem } from "../ui/states.tsx";

/** What to save: a task's plan, or a plan's text. */
type Source = { taskId?: string; plan?: string };

export function SaveWorkflow({ disabled, ...source }: Source & { disabled?: boolean }): VNode {
  const [open, setOpen] = useState(false);
  const look = source.taskId ? "quiet" : "";
  return (
    <>
      <Button look={look} icon="flow" label={t.saveAsWorkflow} disabled={disabled} onClick={() => setOpen(true)} />
      {open && (
        <Sheet kind="small" title={t.saveAsWorkflow} onClose={() => setOpen(false)}>
          <NameForm {...source} />
        </Sheet>
      )}
    </>
  );
}

function NameForm(source: Source): VNode {
  const [name, setName] = useState("");
  const [description, setDescription] = useState("");
  const existing = useLoad(() => api().workflows(), []);
  const saving = useAction();
  const replaces = existing.value?.some((workflow) => workflow.saved && workflow.name === name.trim());

  async function save(): Promise<void> {
    const saved = await api().saveWorkflow(name.trim(), { ...source, description: description || undefined });
    go("workflows", saved.name);
  }
  return (
    <form class="stack" onSubmit={submitting(() => saving.run(save))}>
      <Field
        label={t.name}
        hint={replaces ? t.nameTaken : undefined}
        value={name}
        onChange={setName}
        required
        autofocus
      />
      <Field label={t.description} hint={t.descriptionHint} value={description} onChange={setDescription} long />
      <Problem error={saving.error ?? existing.error} />
      <div class="row end">
        <Button look="primary" label={replaces ? t.replace : t.save} disabled={saving.busy || !existing.value} />
      </div>
    </form>
  );
}
