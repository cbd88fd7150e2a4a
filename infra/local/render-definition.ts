import { Function as LambdaFunction } from "aws-cdk-lib/aws-lambda";
import { StateGraph } from "aws-cdk-lib/aws-stepfunctions";
import { Stack } from "aws-cdk-lib/core";
import { forEachFunction } from "../project/function-settings.ts";
import { defineStates } from "../state-machine.ts";
import { ACCOUNT, FUNCTION_ARN_PREFIX, REGION } from "./arns.ts";

/** The JSON text of the definition that the construct deploys, with local names for the functions. */
export function renderDefinition(): string {
  const stack = new Stack(undefined, "Local", { env: { account: ACCOUNT, region: REGION } });
  const functions = forEachFunction((name) => LambdaFunction.fromFunctionArn(stack, name, FUNCTION_ARN_PREFIX + name));
  const graph = new StateGraph(defineStates(stack, functions), "Errand");
  return JSON.stringify(stack.resolve(graph.toGraphJson()), fillInPartition);
}

/** Does CloudFormation's part, which is to put the partition's name into ARNs. */
function fillInPartition(_key: string, value: { Ref?: string; "Fn::Join"?: [string, unknown[]] } | null): unknown {
  const [separator, parts] = value?.["Fn::Join"] ?? [];
  if (parts) return parts.map((part) => fillInPartition("", part as typeof value)).join(separator);
  return value?.Ref === "AWS::Partition" ? "aws" : value;
}
