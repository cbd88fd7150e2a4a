import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { t } from "../state/preferences.ts";
import { Exact } from "./exact.tsx";
import { IconButton } from "./icon.tsx";

type Props = {
  title: string;
  kind?: "side" | "wide" | "menu" | "small";
  actions?: ComponentChildren;
  children: ComponentChildren;
  onClose(): void;
};

/** A modal dialog. The browser holds the focus inside it, closes it on Escape and gives the focus back. */
export function Sheet({ title, kind = "side", actions, children, onClose }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  const close = (): void => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      class={`sheet sheet-${kind}`}
      aria-labelledby={id}
      onClose={onClose}
      onPointerDown={({ target }) => target === dialog.current && close()}
    >
      <div class="sheet-head">
        <h2 id={id} class="grow">
          <Exact text={title} />
        </h2>
        {actions}
        <IconButton icon="close" label={t.close} onClick={close} />
      </div>
      <Scroll class="sheet-body stack" label={title}>
        {children}
      </Scroll>
    </dialog>
  );
}

type ScrollProps = { class: string; label: string; children: ComponentChildren; onScroll?(top: number): void };

export function Scroll({ label, onScroll, ...rest }: ScrollProps): VNode {
  return (
    // biome-ignore lint/a11y/useSemanticElements: these are no form fields, and too many to be landmarks
    <div
      role="group"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus
      tabIndex={0}
      aria-label={label}
      onScroll={(event) => onScroll?.(event.currentTarget.scrollTop)}
      {...rest}
    />
  );
}
