import { Refusal } from "../../base/refusal.js";
import { Decision } from "../../client/shapes.js";
import { type Content, type Html, html } from "../html.js";
import type { Query } from "../links.js";

const MAX_LENGTH = Decision.shape.reason.unwrap().maxLength ?? 0;

export function reasonField(label: string, attributes?: Content): Html {
  return html`<label
    >${label}<input name="reason" maxlength="${MAX_LENGTH}" autocomplete="off" ${attributes}
  /></label>`;
}

export function reasonIn(form: Query): string | undefined {
  const reason = form.reason?.trim();
  if (reason && reason.length > MAX_LENGTH)
    throw new Refusal("invalid", `A reason has at most ${MAX_LENGTH} characters.`);
  return reason || undefined;
}
