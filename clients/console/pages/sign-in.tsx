import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { submitting, useAction, useTitle } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { api, apiKey, isRefusedKey } from "../state/session.ts";
import { Button } from "../ui/icon.tsx";
import { Problem } from "../ui/states.tsx";
import { Brand, Switches } from "./sidebar.tsx";

/** The address is left as it is, so the linked item opens once the key is taken. */
export function SignIn({ refused }: { refused?: boolean }): VNode {
  const [key, setKey] = useState("");
  const { run, busy, error } = useAction();
  useTitle(t.signIn);

  async function signIn(): Promise<void> {
    await api(key.trim()).me();
    if (key.trim() === apiKey.get()) location.reload();
    else apiKey.set(key.trim());
  }
  const isRefused = error ? isRefusedKey(error) : refused;
  return (
    <main class="gate">
      <form class="card stack" onSubmit={submitting(() => run(signIn))}>
        <Brand />
        <div>
          <h1>{t.signIn}</h1>
          <p class="muted">{t.signInLead}</p>
        </div>
        <div class="field">
          <label for="key">{t.key}</label>
          <input
            id="key"
            type="password"
            autocomplete="current-password"
            required
            pattern="[ -~]+"
            value={key}
            onInput={(event) => setKey(event.currentTarget.value)}
          />
        </div>
        <Problem error={isRefused ? { message: t.keyRefused } : error} />
        <Button look="primary" label={t.signIn} disabled={busy} />
        <p class="small muted">{t.keyHint}</p>
      </form>
      <div class="row">
        <Switches />
      </div>
    </main>
  );
}
