const MAX_DECODINGS = 4;

/**
 * Whether `allows`, a match against globs, really covers what an upstream would make of `uri`.
 * A glob sees only text, and `file:///docs/*.md` matches both `/docs/../key.md` and `/docs/key?.md`.
 */
export function coversUri(allows: (uri: string) => boolean, uri: string): boolean {
  if (!allows(uri) || hasPathTraversal(uri)) return false;
  return ["?", "#"].every((mark) => {
    const at = uri.indexOf(mark);
    if (at < 0) return true;
    const spelledInGlob = !allows(uri.replaceAll(mark, "\0"));
    return spelledInGlob || allows(uri.slice(0, at));
  });
}

/** Whether some number of decodings gives a `..` segment, or a control character, which parsers drop or stop at. */
function hasPathTraversal(uri: string): boolean {
  let text = uri;
  for (let round = 0; round < MAX_DECODINGS; round++) {
    const [path = ""] = text.split(/[?#]/, 1);
    if (/\p{Cc}/u.test(path) || /(?:^|[/\\:=])\.\.[ .]*(?:$|[/\\;?#&])/.test(text)) return true;
    const decoded = text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll("%", ""), "hex").toString());
    const next = decoded.normalize("NFKC");
    if (next === text) return false;
    text = next;
  }
  return true;
}
