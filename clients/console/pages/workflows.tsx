import type { VNode } from "preact";
import type { Workflow } from "../../client.ts";
import { useLoad } from "../state/hooks.ts";
import { t } from "../state/preferences.ts";
import { link } from "../state/route.ts";
import { api } from "../state/session.ts";
import { Icon } from "../ui/icon.tsx";
import { Await, Empty, Page } from "../ui/states.tsx";

export function Workflows(): VNode {
  const loaded = useLoad(() => api().workflows(), []);
  const write = (
    <a class="button" href={link("plan")}>
      <Icon name="plus" />
      {t.writePlan}
    </a>
  );
  return (
    <Page title={t.workflows} lead={t.workflowsLead} actions={write}>
      <Await loaded={loaded}>
        {(workflows) =>
          workflows.length > 0 ? (
            <WorkflowList workflows={workflows} />
          ) : (
            <Empty icon="flow" title={t.noWorkflows} text={t.noWorkflowsText} />
          )
        }
      </Await>
    </Page>
  );
}

export function WorkflowList({ workflows }: { workflows: Workflow[] }): VNode {
  return (
    <ul class="card list">
      {workflows.map(({ name, description, saved }) => (
        <li key={name}>
          <a href={link("workflows", name)}>
            <div class="grow">
              <p class="clip strong">{name}</p>
              <p class="clip small muted">{description}</p>
            </div>
            <span class="pill tone-idle">{saved ? t.yours : t.fromConfig}</span>
            <Icon name="chevron" />
          </a>
        </li>
      ))}
    </ul>
  );
}
