import type { CookieSerializeOptions } from "@fastify/cookie";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Settings } from "../../config/settings.js";

export class Cookie {
  readonly #name: string;
  readonly #options: CookieSerializeOptions;

  constructor(name: string, { publicUrl }: Settings, lifeMs: number) {
    const secure = /^https:/i.test(publicUrl ?? "");
    // The prefix keeps a neighbouring subdomain from planting one. Strict would drop it on a link from a notification.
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
