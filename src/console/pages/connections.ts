import { sha256 } from "../../base/json.js";
import { Refusal } from "../../base/refusal.js";
import { addressOf } from "../../upstream/users/grant.js";
import type { Grants } from "../../upstream/users/grants.js";
import { pastedGrant } from "../../upstream/users/pasted-token.js";
import { type Content, html } from "../html.js";
import { withQuery } from "../links.js";
import type { Action, Page, Visit } from "../page.js";
import { banner, card, empty, heading, hidden } from "../parts/blocks.js";

export const connectionsPage: Page = async (visit) => {
  const { upstreams } = visit.guard;
  const cards = await Promise.all(upstreams.perUser.map(({ name }) => connectionCard(visit, upstreams.grantsOf(name))));
  const none = empty("check", "Nothing to connect", "No upstream takes a credential of your own.");
  return { title: "Your accounts", body: [heading("Your accounts"), cards.length > 0 ? cards : none] };
};

export const connectionPage: Page = async (visit) => {
  const title = `Connect ${visit.id}`;
  return { title, body: [heading(title), await connectionCard(visit, ownGrants(visit))] };
};

export const changeConnection: Action = async (visit, { change, token = "" }) => {
  const { guard, id, who } = visit;
  const { upstream } = ownGrants(visit);
  if (change === "disconnect") return guard.upstreams.disconnect(id, who.id);
  return guard.upstreams.connect(id, who.id, pastedGrant(upstream, token));
};

/** Sign-in starts with a link, since the pages' policy lets no form lead to another site. This stands in for its CSRF token. */
export function signInProof(csrf: string): string {
  return sha256(`authorize ${csrf}`);
}

/** Whatever the link says, a person only ever connects for themselves. The check tells them if it was not meant for them. */
function ownGrants({ guard: { upstreams }, id, who, query }: Visit): Grants {
  const grants = upstreams.grantsOf(id);
  if (query.for === undefined || upstreams.invitations.isFor(id, who.id, query.for)) return grants;
  throw new Refusal("forbidden", `This link was made for someone else, and you are ${who.id}. Nothing was connected.`);
}

async function connectionCard(visit: Visit, grants: Grants): Promise<Content> {
  const { who, csrf, query } = visit;
  const { name, userAuth } = grants.upstream;
  const grant = await grants.find(who.id);
  const { host } = addressOf(grants.upstream);
  const form = (content: Content): Content =>
    html`<form class="stack" method="post" action="${withQuery(`connections/${name}`, { for: query.for })}">
      ${hidden("csrf", csrf)}${content}
    </form>`;
  const state = grant
    ? banner({ tone: "good", icon: "check" }, "Connected", `Agents that act for ${who.id} use this account at ${host}.`)
    : banner({ tone: "plain", icon: "dash" }, "Not connected", `Connect so that agents can act as you at ${host}.`);
  const look = grant ? "" : "primary";
  const signIn = withQuery(`connections/${name}/authorize`, { proof: signInProof(csrf) });
  const ways = {
    oauth: html`<a class="button ${look}" href="${signIn}">${grant ? "Sign in again" : "Connect"}</a>`,
    token: form(
      html`<label>Your token for ${name} <input name="token" type="password" autocomplete="off" required /></label>
        <button class="${look}">${grant ? "Replace the token" : "Connect"}</button>`,
    ),
    exchange: html`<p class="muted">This connects by itself whenever your own client calls with your sign-in.</p>`,
  };
  const leave = grant && form(html`${hidden("change", "disconnect")}<button>Disconnect</button>`);
  return card(name, html`<div class="stack padded">${state}${ways[userAuth.kind]}${leave}</div>`);
}
