import { Document, isMap, isPair, isScalar, visit } from "yaml";
import type { Json } from "../../base/json.js";
import { visible } from "../../base/visible.js";
import type { Path } from "../../config/schema-issues.js";

export type Comment = [path: Path, lines: string[]];

const MAX_INLINE_LENGTH = 60;
const MAX_LINE_LENGTH = 90;

/** YAML as a person would lay it out, with each comment above the key at its path. */
export function yamlText(value: Json, heading: string[], comments: Comment[] = []): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  const commentOf = (lines: string[]): string => lines.map((line) => ` ${visible(line)}`).join("\n");
  visit(document, {
    Scalar(key, node) {
      if (key === "value" && String(node.value).length > MAX_LINE_LENGTH && /^\S[^\n]* /.test(String(node.value)))
        node.type = "BLOCK_FOLDED";
    },
    Collection(_, node, ancestors) {
      const isFlat = node.items.every((item) => isScalar(isPair(item) ? item.value : item));
      node.flow = ancestors.length > 2 && isFlat && JSON.stringify(node).length <= MAX_INLINE_LENGTH;
    },
  });
  for (const [path, lines] of comments) {
    const parent = document.getIn(path.slice(0, -1));
    if (!isMap(parent)) continue;
    const index = parent.items.findIndex(({ key }) => isScalar(key) && key.value === path.at(-1));
    const key = parent.items[index]?.key;
    if (!isScalar(key)) continue;
    parent.flow = false;
    key.spaceBefore = index > 0;
    if (lines.length > 0) key.commentBefore = commentOf(lines);
  }
  if (heading.length > 0) document.commentBefore = commentOf(heading);
  return document.toString({ lineWidth: 120, singleQuote: null });
}
