import type { CookieSerializeOptions } from "@fastify/cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Settings } from "../../config/settings.js";

export class Cookie {
  readonly #name: string;
  readonly #options: CookieSerializeOptions;

  constructor(name: string, { publicUrl }: Settings, lifeMs: number) {
    const secure = /^https:/i.test(publicUrl ?? "");
    // The prefix stops a sibling subdomain from setting it. SameSite=Strict would drop it on a notification's link.
    this.#name = `${secure ? "__Host-" : ""}readback_${name}`;
    this.#options = { path: "/", httpOnly: true, sameSite: "lax", secure, maxAge: Math.ceil(lifeMs / 1000) };
  }

  read(request: FastifyRequest): string | undefined {
    return request.cookies[this.#name];
  }

  set(reply: FastifyReply, value: string): void {
    reply.setCookie(this.#name, value, this.#options);
  }

  clear(reply: FastifyReply): void {
    reply.clearCookie(this.#name, this.#options);
  }
}
