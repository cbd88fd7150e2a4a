import type { BatchWriteItemInput, DynamoDBClient, PutItemInput, QueryInput } from "@aws-sdk/client-dynamodb";

type Tail = { after: string; isEmpty?: boolean };

const MOST_TAILS = 10_000;

function partitionsWritten({ Item, RequestItems = {} }: Partial<PutItemInput & BatchWriteItemInput>): string[] {
  const batched = Object.values(RequestItems).flatMap((requests) => requests.map((each) => each.PutRequest?.Item));
  return [Item, ...batched].flatMap((item) => item?.pk?.S ?? []);
}

/**
 * Most requests are polls that find nothing, and each costs the laptop a client's work and a server's. Every write
 * passes through this one client, so a partition's tail that was empty is still empty until it writes there.
 */
export function rememberQuietTails(client: DynamoDBClient): void {
  const tails = new Map<string, Tail>();
  client.middlewareStack.add(
    (next) => async (request) => {
      const { KeyConditionExpression, ExpressionAttributeValues, ExclusiveStartKey } = request.input as QueryInput;
      const [pk, after] = [ExpressionAttributeValues?.[":pk"]?.S, ExpressionAttributeValues?.[":sk"]?.S];
      if (!pk || !after || !KeyConditionExpression?.includes(">") || ExclusiveStartKey) {
        return next(request).finally(() => {
          for (const written of partitionsWritten(request.input as PutItemInput)) tails.delete(written);
        });
      }
      const known = tails.get(pk);
      if (known?.isEmpty && known.after === after) return { output: { $metadata: {}, Items: [] }, response: {} };
      if (tails.size >= MOST_TAILS) tails.clear();
      // A write that ends meanwhile takes this out of the map, so a stale finding is never used.
      const tail: Tail = { after };
      tails.set(pk, tail);
      const reply = await next(request);
      tail.isEmpty = "Count" in reply.output && reply.output.Count === 0;
      return reply;
    },
    { step: "serialize", priority: "high" },
  );
}
