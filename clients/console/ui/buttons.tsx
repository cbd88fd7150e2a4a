import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { Button, IconButton, type IconName } from "./icon.tsx";
import { Sheet } from "./sheet.tsx";
import { Problem } from "./states.tsx";

export function CopyButton({ icon, label, text }: { icon: IconName; label: string; text: string }): VNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <IconButton icon={copied ? "check" : icon} label={copied ? t.copied : label} onClick={copy} />;
}

type DeleteProps = { label: string; warning: string; onDelete(): Promise<void> };

export function DeleteButton({ label, warning, onDelete }: DeleteProps): VNode {
  const [asking, setAsking] = useState(false);
  const action = useAction();
  return (
    <>
      <IconButton icon="trash" label={label} onClick={() => setAsking(true)} />
      {asking && (
        <Sheet kind="small" title={label} onClose={() => setAsking(false)}>
          <p>{warning}</p>
          <Problem error={action.error} />
          <div class="row end">
            <Button label={t.cancel} onClick={() => setAsking(false)} />
            <Button look="danger" label={t.delete} disabled={action.busy} onClick={() => action.run(onDelete)} />
          </div>
        </Sheet>
      )}
    </>
  );
}
