const CALLABLE = /^[\w-]{1,64}$/;
const MAX_STEM_LENGTH = 60;

/** New names for the tools that models' APIs would refuse, such as those with a dot. */
export function exposedNames(names: readonly string[], prefix: string): Map<string, string> {
  const taken = new Set(names.map((name) => prefix + name));
  const renamed = new Map<string, string>();
  for (const name of names.filter((each) => !CALLABLE.test(prefix + each))) {
    const stem = (prefix + name).replaceAll(/[^\w-]/g, "_").slice(0, MAX_STEM_LENGTH) || "tool";
    let chosen = stem;
    for (let n = 2; taken.has(chosen); n++) chosen = `${stem}_${n}`;
    taken.add(chosen);
    renamed.set(name, chosen);
  }
  return renamed;
}
