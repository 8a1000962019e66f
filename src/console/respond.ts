import type { FastifyReply } from "fastify";
import { ASSETS } from "./assets.js";
import { type Content, html } from "./html.js";
import { rootFrom } from "./links.js";
import type { View } from "./page.js";
import { brand } from "./parts/frame.js";

export const SECURITY_HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script-src", "style-src", "img-src", "connect-src", "form-action", "base-uri"].map((each) => `${each} 'self'`),
    "frame-ancestors 'none'",
  ].join("; "),
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
  // With `no-referrer`, a form sent over plain HTTP would have no Origin, and be refused.
  "referrer-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "cache-control": "no-store",
};

export function sendPage(reply: FastifyReply, { title, body, refreshMs }: View): FastifyReply {
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover" />
        <meta name="color-scheme" content="light dark" />
        <meta name="robots" content="noindex" />
        <base href="${rootFrom(reply.request.url)}" />
        <title>${title} · Readback</title>
        <link rel="icon" href="${ASSETS.icon.path}" />
        <link rel="stylesheet" href="${ASSETS.style.path}" />
        <script type="module" src="${ASSETS.script.path}"></script>
      </head>
      <body data-refresh-ms="${refreshMs || 0}">
        ${body}
      </body>
    </html>`;
  return reply.type("text/html; charset=utf-8").send(page.markup);
}

/** A page for someone who may not have signed in. */
export function sendBare(reply: FastifyReply, { title, body }: { title: string; body: Content }): FastifyReply {
  return sendPage(reply, { title, body: html`<main class="bare">${brand}${body}</main>` });
}

export function redirect(reply: FastifyReply, page: string): FastifyReply {
  return reply.redirect(rootFrom(reply.request.url) + page, 303);
}
