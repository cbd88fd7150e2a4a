import { Metrics } from "@aws-lambda-powertools/metrics";
import { EventBridgeClient, PutEventsCommand } from "@aws-sdk/client-eventbridge";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { AwsOutlets } from "../runtime/services.ts";
import { ErrandError } from "../util/errors.ts";
import { clip } from "../util/text.ts";
import { METRIC_NAMESPACE } from "../views/metrics.ts";
import { EVENT_SOURCE } from "../views/notices.ts";

type Settings = { machineArn: string; deadLetterUrl?: string; clientConfig: object };

/** The dimension that tells one Errand's metrics from another's is its state machine's name. */
function serviceNameOf(machineArn: string): string {
  return machineArn.slice(machineArn.lastIndexOf(":") + 1);
}

export function awsOutlets({ machineArn, deadLetterUrl, clientConfig }: Settings): AwsOutlets {
  const bus = new EventBridgeClient(clientConfig);
  const queues = new SQSClient(clientConfig);
  return {
    async putEvent(notice, abortSignal) {
      const entry = {
        Source: EVENT_SOURCE,
        DetailType: notice.type,
        Resources: [machineArn],
        Detail: JSON.stringify(notice),
      };
      const reply = await bus.send(new PutEventsCommand({ Entries: [entry] }), { abortSignal });
      if (reply.FailedEntryCount)
        throw new ErrandError("event_refused", `EventBridge refused it: ${reply.Entries?.[0]?.ErrorCode}.`);
    },

    async putMetrics(counts, taskId) {
      const metrics = new Metrics({ namespace: METRIC_NAMESPACE, serviceName: serviceNameOf(machineArn) });
      metrics.addMetadata("taskId", taskId);
      for (const [name, value] of Object.entries(counts))
        metrics.addMetric(name, name === "WorkTime" ? "Milliseconds" : "Count", value);
      if (metrics.hasStoredMetrics()) metrics.publishStoredMetrics();
    },

    async deadLetter(body, reason) {
      // Lambda and EventBridge give their own dead letters' causes in a like attribute.
      const MessageAttributes = { ErrorMessage: { DataType: "String", StringValue: clip(reason, 1000) } };
      await queues.send(new SendMessageCommand({ QueueUrl: deadLetterUrl, MessageBody: body, MessageAttributes }));
    },
  };
}
