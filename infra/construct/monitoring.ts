import {
  type Alarm,
  AlarmStatusWidget,
  ComparisonOperator,
  Dashboard,
  GraphWidget,
  type IMetric,
  MathExpression,
  Metric,
  TreatMissingData,
} from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import { type ITopicSubscription, Topic } from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import type { IQueue } from "aws-cdk-lib/aws-sqs";
import { Aws, Duration } from "aws-cdk-lib/core";
import { Construct } from "constructs";
import { ERROR_LEVELS, METRIC_NAMESPACE, type MetricName } from "../../shared/views/metrics.ts";
import type { Functions } from "./functions.ts";

/** An email address, or any other subscription. */
export type AlarmSubscriber = string | ITopicSubscription;
export type Monitoring = { alarmTopic: Topic; dashboard: Dashboard };

type Watched = { service: string; functions: Functions; deadLetterQueue: IQueue; subscribers: AlarmSubscriber[] };

const MOST_STRATEGIC_PERCENT = 5;

function metric(service: string, metricName: MetricName, statistic = "Sum"): Metric {
  const label = statistic === "Sum" ? undefined : statistic;
  return new Metric({ namespace: METRIC_NAMESPACE, metricName, dimensionsMap: { service }, statistic, label });
}

/** A metric of zero is not published, so a missing part is filled in. A missing whole leaves a gap. */
function percent(service: string, label: string, part: MetricName, wholes: MetricName[]): MathExpression {
  const filled = (name: MetricName): string => `FILL(m${name}, 0)`;
  const whole = `(${wholes.map(filled).join(" + ")})`;
  return new MathExpression({
    label,
    expression: `IF(${whole} > 0, 100 * ${filled(part)} / ${whole})`,
    usingMetrics: Object.fromEntries([part, ...wholes].map((name) => [`m${name}`, metric(service, name)])),
  });
}

export function createMonitoring(parent: Construct, watched: Watched): Monitoring {
  const scope = new Construct(parent, "Monitoring");
  const alarmTopic = createTopic(scope, watched.subscribers);
  const alarms = createAlarms(scope, watched);
  for (const alarm of alarms) alarm.addAlarmAction(new SnsAction(alarmTopic));
  return { alarmTopic, dashboard: createDashboard(scope, watched, alarms) };
}

/** It is not encrypted, as CloudWatch cannot publish under the key that AWS manages. An alarm holds no task's data. */
function createTopic(scope: Construct, subscribers: AlarmSubscriber[]): Topic {
  const topic = new Topic(scope, "Alarms", { enforceSSL: true });
  // A policy of our own replaces the default one, which is what would have let CloudWatch in.
  topic.addToResourcePolicy(
    new PolicyStatement({
      principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
      actions: ["sns:Publish"],
      resources: [topic.topicArn],
      conditions: { StringEquals: { "aws:SourceAccount": Aws.ACCOUNT_ID } },
    }),
  );
  for (const each of subscribers) topic.addSubscription(typeof each === "string" ? new EmailSubscription(each) : each);
  return topic;
}

function createAlarms(scope: Construct, { service, deadLetterQueue }: Watched): Alarm[] {
  const above = (id: string, source: Metric | MathExpression, threshold: number, alarmDescription: string): Alarm =>
    source.createAlarm(scope, id, {
      threshold,
      alarmDescription,
      evaluationPeriods: 1,
      comparisonOperator: ComparisonOperator.GREATER_THAN_THRESHOLD,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
  const strategic = percent(service, "Strategic errors", "TasksWithStrategicErrors", ["TasksEnded"]);
  return [
    above(
      "Fatal",
      metric(service, "FatalErrors"),
      0,
      "A task met a fatal error, or a write's outcome is unknown. Search the events function's log for FatalErrors.",
    ),
    above(
      "Strategic",
      strategic.with({ period: Duration.hours(1) }),
      MOST_STRATEGIC_PERCENT,
      `Over ${MOST_STRATEGIC_PERCENT}% of the last hour's tasks had to change their approach.`,
    ),
    above(
      "DeadLetters",
      deadLetterQueue.metricApproximateNumberOfMessagesVisible(),
      0,
      "An event could not start its task, or could not be delivered. It is in the dead-letter queue.",
    ),
  ];
}

function createDashboard(scope: Construct, { service, functions }: Watched, alarms: Alarm[]): Dashboard {
  const graph = (title: string, left: IMetric[]): GraphWidget => new GraphWidget({ title, left, width: 8 });
  const sums = (...names: MetricName[]): Metric[] => names.map((name) => metric(service, name));
  const rate = (title: string, part: MetricName, ...wholes: MetricName[]): GraphWidget =>
    new GraphWidget({
      title,
      left: [percent(service, title, part, wholes)],
      leftYAxis: { min: 0, max: 100, label: "%", showUnits: false },
      width: 8,
    });
  const workTimes = ["p50", "p95", "p99"].map((statistic) => metric(service, "WorkTime", statistic));
  const durations = Object.entries(functions).map(([label, each]) => each.metricDuration({ statistic: "p95", label }));
  const crashes = Object.entries(functions).map(([label, each]) => each.metricErrors({ label }));
  return new Dashboard(scope, "Dashboard", {
    widgets: [
      [new AlarmStatusWidget({ title: "Alarms", alarms, width: 24, height: 2 })],
      [
        rate("Valid decisions", "ValidDecisions", "Decisions"),
        rate("Successful tool calls", "SuccessfulToolCalls", "ToolCalls"),
        rate("Completed tasks", "TasksSucceeded", "TasksSucceeded", "TasksFailed"),
      ],
      [
        graph("Latency, without waits for a person", workTimes),
        graph("Tokens", sums("InputTokens", "OutputTokens")),
        graph("Errors by level", sums(...ERROR_LEVELS)),
      ],
      [
        graph("Tasks", sums("TasksSucceeded", "TasksFailed", "TasksCancelled")),
        graph("Function duration, p95", durations),
        graph("Function errors", crashes),
      ],
    ],
  });
}
