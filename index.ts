export { defineConfig, type ErrandConfig, type Permission, type PermissionRule } from "./shared/config/config.ts";
export {
  defineTool,
  type FileRef,
  type TaskFiles,
  type ToolCaller as Caller,
  type ToolContext,
  type ToolDefinition,
} from "./shared/config/tool.ts";
