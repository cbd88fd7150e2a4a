/** Takes a name that is unique without regard to case, as SQL, Excel and file systems need. */
export function uniqueName(wanted: string, taken: Set<string>, nameOf = (copy: number) => `${wanted}_${copy}`): string {
  let name = wanted;
  for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = nameOf(copy);
  taken.add(name.toLowerCase());
  return name;
}
