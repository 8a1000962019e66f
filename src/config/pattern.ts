import { nfc } from "../base/unicode.js";

/** Whether `name` matches a pattern in which `*` stands for any text. Nothing else is special. */
export function matches(pattern: string, name: string): boolean {
  return matchesExactly(nfc(pattern), nfc(name));
}

function matchesExactly(pattern: string, name: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return pattern === name;
  if (!name.startsWith(first)) return false;
  // The earliest place for each part leaves the most room for the rest, so nothing is tried twice.
  let from = first.length;
  for (const part of parts) {
    const found = name.indexOf(part, from);
    if (found < 0) return false;
    from = found + part.length;
  }
  return name.length - last.length >= from && name.endsWith(last);
}
