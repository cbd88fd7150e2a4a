const checked = new WeakSet<object>();

/** Marks a result that fitted its output schema before fields were added, which that schema might not allow. */
export function markChecked<T extends object>(result: T): T {
  checked.add(result);
  return result;
}

export function wasChecked(result: unknown): boolean {
  return checked.has(result as object);
}
