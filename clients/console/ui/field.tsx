import type { VNode } from "preact";
import { useEffect, useId } from "preact/hooks";

type Props = {
  label: string;
  hint?: string;
  value: string;
  /** Takes several lines, and grows with them. */
  long?: boolean;
  required?: boolean;
  autofocus?: boolean;
  placeholder?: string;
  onChange(value: string): void;
};

export function Field({ label, hint, long, autofocus, onChange, ...rest }: Props): VNode {
  const id = useId();
  // The attribute works only as a page loads.
  useEffect(() => void (autofocus && document.getElementById(id)?.focus()), []);
  const shared = {
    ...rest,
    id,
    "aria-describedby": hint && `${id}-hint`,
    onInput: (event: Event) => onChange((event.target as HTMLInputElement).value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {long ? <textarea rows={1} {...shared} /> : <input autocomplete="off" {...shared} />}
      {hint && (
        <p id={`${id}-hint`} class="small muted">
          {hint}
        </p>
      )}
    </div>
  );
}
