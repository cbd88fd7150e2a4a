import {
  CloudFormationClient,
  CreateStackCommand,
  DescribeStackResourcesCommand,
  DescribeStacksCommand,
} from "@aws-sdk/client-cloudformation";
import { LambdaClient, ListFunctionsCommand } from "@aws-sdk/client-lambda";
import { CreateBucketCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { ErrandClient } from "../../clients/client.ts";
import { FUNCTION_NAMES, type FunctionName } from "../../infra/project/function-settings.ts";
import { type Host, startGateway, startHost } from "../infra/hosts.ts";
import type { synthesize } from "../infra/synthesize.ts";
import { ACCOUNT, type Moto, REGION, startMoto } from "./moto.ts";

const ASSETS = `cdk-hnb659fds-assets-${ACCOUNT}-${REGION}`;

/** The parts of `cdk bootstrap` that a deploy looks for. */
export async function bootstrap({ url, clientConfig }: Moto) {
  await new S3Client(clientConfig).send(new CreateBucketCommand({ Bucket: ASSETS }));
  const reply = await fetch(url, {
    method: "POST",
    headers: {
      authorization: `AWS4-HMAC-SHA256 Credential=test/20300101/${REGION}/ssm/aws4_request, Signature=0`,
      "x-amz-target": "AmazonSSM.PutParameter",
      "content-type": "application/x-amz-json-1.1",
    },
    body: JSON.stringify({ Name: "/cdk-bootstrap/hnb659fds/version", Type: "String", Value: "99" }),
  });
  if (!reply.ok) throw new Error(await reply.text());
}

/**
 * Creates the app's stack on moto, and runs each bundle in a process with the environment that moto's copy of its
 * function has. Any other function that is invoked gives back its event.
 */
export async function deployToMoto(app: ReturnType<typeof synthesize>) {
  const hosts = {} as Record<FunctionName, Host>;
  const hostsByName = new Map<string, Host>();
  const moto = await startMoto(async (arn, event) => hostsByName.get(arn.split(":").at(-1))?.invoke(event) ?? event);
  await bootstrap(moto);

  const s3 = new S3Client(moto.clientConfig);
  for (const { Properties } of Object.values(app.template.findResources("AWS::Lambda::Function")))
    await s3.send(new PutObjectCommand({ Bucket: ASSETS, Key: Properties.Code.S3Key, Body: "Run from its folder" }));
  const stacks = new CloudFormationClient({ ...moto.clientConfig, maxAttempts: 1 });
  const StackName = app.stack.stackName;
  await stacks.send(new CreateStackCommand({ StackName, TemplateBody: JSON.stringify(app.template) }));
  const [stack] = (await stacks.send(new DescribeStacksCommand({ StackName }))).Stacks;
  const resources = (await stacks.send(new DescribeStackResourcesCommand({ StackName }))).StackResources;
  const outputs = Object.fromEntries(stack.Outputs.map(({ OutputKey, OutputValue }) => [OutputKey, OutputValue]));

  const { Functions } = await new LambdaClient(moto.clientConfig).send(new ListFunctionsCommand({}));
  const functions = {};
  await Promise.all(
    FUNCTION_NAMES.map(async (name) => {
      functions[name] = Functions.find(({ FunctionName }) =>
        FunctionName.toLowerCase().includes(`errand${name}function`),
      );
      const env = { ...functions[name].Environment.Variables, AWS_ENDPOINT_URL: moto.url };
      hosts[name] = await startHost(name, app.bundleOf(name), env);
      hostsByName.set(functions[name].FunctionName, hosts[name]);
    }),
  );

  const gateway = await startGateway(hosts.api);
  const secret = new GetSecretValueCommand({ SecretId: outputs.ErrandSecretArn });
  const key = JSON.parse((await new SecretsManagerClient(moto.clientConfig).send(secret)).SecretString).ERRAND_API_KEY;
  return {
    ...{ moto, hosts, functions, resources, outputs, status: stack.StackStatus },
    client: new ErrandClient({ url: gateway.url, key }),
    /** Does the work of the table's stream, for the last reminder that a task has written. */
    streamNewsOf(taskId: string) {
      const S = moto.calls.flatMap(({ body }) => new RegExp(`${taskId}#[0-9a-f-]{36}`).exec(String(body)) ?? []).at(-1);
      return hosts.events.invoke({ Records: [{ dynamodb: { Keys: { sk: { S } } } }] });
    },
    async close() {
      for (const part of [gateway, ...Object.values(hosts), moto]) await part.close();
    },
  };
}
