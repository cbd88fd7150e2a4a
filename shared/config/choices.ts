// Plain lists, so that the command line can offer them without loading zod.

export const MODES = ["auto", "plan", "react", "workflow"] as const;
export const REPORT_FORMATS = ["html", "md", "pptx", "docx", "xlsx", "csv"] as const;
export const FINAL_STATUSES = ["succeeded", "failed", "cancelled"] as const;
export const STATUSES = ["queued", "running", "waiting", ...FINAL_STATUSES] as const;
