import type { Settings } from "../../config/settings.js";
import { type Identity, READERS } from "../../model/receipt.js";
import { html } from "../html.js";
import { withQuery } from "../links.js";
import { hasRole, type View } from "../page.js";
import { alert, banner, hidden } from "../parts/blocks.js";

const NOBODY = banner(
  { tone: "info", icon: "alert" },
  "Nobody can sign in yet.",
  "In readback.yaml, give an identity a key and the role approver or auditor, then restart the proxy.",
);

function purposeOf(next: string): string {
  if (/[?&]unsent=/.test(next))
    return "Your sign-in had ended, so what you sent was not recorded. Sign in to send it again.";
  if (next.startsWith("approvals/")) return "Sign in to see the hold that you were sent.";
  if (next.startsWith("incidents/")) return "Sign in to see the incident that you were sent.";
  if (next.startsWith("connections")) return "Sign in to connect your own account.";
  return "See what your agents really changed.";
}

export function signInView({ oidc, publicUrl, console, identities }: Settings, next: string, problem?: string): View {
  const possible =
    oidc !== undefined ||
    [...identities.values()].some((each) => each.keyHash && (next !== "" || hasRole(each, READERS)));
  // The provider sends people back to public_url, so the cookie for the attempt must be set there.
  const provider = withQuery(`${publicUrl ?? "."}/sign-in/oidc`, { next });
  const keyForm = html`<form class="stack" method="post" action="sign-in">
    ${hidden("next", next)}
    <label
      >Your key
      <input name="key" type="password" autocomplete="current-password" required ${!oidc && html`autofocus`} />
    </label>
    <button class="${oidc ? "" : "primary"}">Sign in</button>
  </form>`;
  const body = html`<div class="card stack">
    <header class="intro">
      <h1>Sign in</h1>
      <p class="muted">${purposeOf(next)}</p>
    </header>
    ${alert(problem)}${!possible && NOBODY}
    ${oidc && html`<a class="button primary" href="${provider}">Continue with single sign-on</a>`}
    ${oidc && console.keySignIn && html`<p class="or">or</p>`} ${console.keySignIn && keyForm}
  </div>`;
  return { title: "Sign in", body };
}

export function invitationView({ id }: Identity, token: string, next: string): View {
  const body = html`<form class="card stack" method="post" action="sign-in/link">
    <header class="intro">
      <h1>Sign in</h1>
      <p class="muted">This link works once.</p>
    </header>
    ${hidden("token", token)}${hidden("next", next)}
    <button class="primary" autofocus>Continue as ${id}</button>
  </form>`;
  return { title: "Sign in", body };
}
