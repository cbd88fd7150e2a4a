import type { BuiltinGroup } from "../builtin.ts";

export const lambdaTools: BuiltinGroup = ({ lambdas }) =>
  lambdas.map(({ functionArn, ...tool }) => ({
    ...tool,
    async run(args, context) {
      const { invoke } = await import("./invoke.ts");
      const { markIntegers } = await import("../../../../shared/json-schema/check.ts");
      return invoke(functionArn, markIntegers(tool.parameters, args), context);
    },
  }));
