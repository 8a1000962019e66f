import { escapeMarkup } from "../base/markup.js";
import { visible } from "../base/visible.js";

/** Markup that we wrote. Only `html` makes it, so no other text can reach a page unescaped. */
class Html {
  constructor(readonly markup: string) {}
}
export type { Html };

/** `false`, `null` and `undefined` leave nothing, so that `${condition && html`…`}` works. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

const EMOJI = new RegExp("(\\p{RGI_Emoji})", "v");

/** Inside an emoji that Unicode lists, a joiner or a selector is drawn as part of it and hides nothing. */
function visibleButEmoji(text: string): string {
  if (!/\u200d|\ufe0f/.test(text)) return visible(text);
  return text
    .split(EMOJI)
    .map((part, index) => (index % 2 ? part : visible(part)))
    .join("");
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (typeof content === "string") return escapeMarkup(visibleButEmoji(content));
  if (typeof content === "number") return String(content);
  return content ? content.map(markupOf).join("") : "";
}

const compacted = new WeakMap<TemplateStringsArray, string[]>();

/** Escapes every interpolated value, between tags or in a quoted attribute, including invisible characters. */
export function html(literals: TemplateStringsArray, ...contents: Content[]): Html {
  let parts = compacted.get(literals);
  if (!parts) compacted.set(literals, (parts = literals.map((part) => part.replace(/\n\s+/g, "\n"))));
  return new Html(parts.reduce((markup, part, index) => markup + markupOf(contents[index - 1]) + part));
}

export function joined(contents: readonly Content[], separator: Content): Content {
  const present = contents.filter((content) => content !== undefined && content !== null && content !== false);
  return present.length > 0 && present.map((content, index) => [index > 0 && separator, content]);
}
