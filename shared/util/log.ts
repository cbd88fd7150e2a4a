export type LogLevel = "info" | "warn" | "error";
export type Log = (level: LogLevel, message: string, facts?: Record<string, unknown>) => void;
