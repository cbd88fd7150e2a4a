import type { ComponentChildren, VNode } from "preact";
import { type Loaded, useTitle } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { Button, Icon, type IconName } from "./icon.tsx";

type EmptyProps = { icon: IconName; title: string; text?: string; action?: { href: string; label: string } };

export function Empty({ icon, title, text, action }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="tile">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {text && <p class="muted">{text}</p>}
      {action && (
        <a class="button" href={action.href}>
          {action.label}
        </a>
      )}
    </div>
  );
}

export function Problem({
  error,
  children,
}: {
  error?: { message: string };
  children?: ComponentChildren;
}): VNode | null {
  if (!error) return null;
  return (
    <div class="notice tone-bad" role="alert">
      <Icon name="failed" />
      <p class="grow prewrap">{error.message}</p>
      {children}
    </div>
  );
}

export function Skeleton(): VNode {
  return (
    <div class="skeleton" role="status" aria-label={t.loading}>
      <i />
      <i />
    </div>
  );
}

/** Shows what was loaded, or that it is on its way, or why it did not come. */
export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children(value: T): ComponentChildren }): VNode {
  if (loaded.value !== undefined) return <>{children(loaded.value)}</>;
  if (!loaded.error) return <Skeleton />;
  return (
    <Problem error={loaded.error}>
      <Button label={t.tryAgain} onClick={loaded.reload} />
    </Problem>
  );
}

type PageProps = { title: string; lead?: string; actions?: ComponentChildren; children: ComponentChildren };

export function Page({ title, lead, actions, children }: PageProps): VNode {
  useTitle(title);
  return (
    <div class="scroller">
      <div class="column stack">
        <div class="page-head">
          <h1>{title}</h1>
          {actions}
          {lead && <p class="muted">{lead}</p>}
        </div>
        {children}
      </div>
    </div>
  );
}
