import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname } from "node:path";
import spawn from "cross-spawn";
import { systemClock } from "../base/clock.js";
import { messageOf, UserError } from "../base/problem.js";
import { systemRandom } from "../base/random.js";
import { visible } from "../base/visible.js";
import type { NewGrant, PerUserUpstream } from "../upstream/users/grant.js";
import { OAuthSignIn } from "../upstream/users/sign-in.js";
import { within } from "../upstream/within.js";

const SIGN_IN_MS = 10 * 60_000;
const OPENERS: Record<string, string[]> = { darwin: ["open"], win32: ["rundll32", "url.dll,FileProtocolHandler"] };

type Answer = { query: Record<string, string>; response: ServerResponse };

/**
 * Signs in through the user's browser, which comes back to a listener on loopback (RFC 8252). It takes `port` if that is
 * free, since a client that was registered by hand has a fixed redirect URI.
 */
export async function signInOnDesktop(upstream: PerUserUpstream, port: number): Promise<NewGrant> {
  const server = createServer();
  await listen(server, port).catch(() => listen(server, 0));
  const redirectUri = `http://127.0.0.1:${(server.address() as AddressInfo).port}/connections/${upstream.name}/callback`;
  const flow = new OAuthSignIn(upstream);
  let answer: Answer | undefined;
  try {
    const { url, attempt } = await flow.begin(redirectUri);
    process.stderr.write(`To sign in to ${upstream.name}, open this address in a browser:\n${url.href}\n`);
    openBrowser(url);
    answer = await within(systemClock, SIGN_IN_MS, answerTo(server, attempt.state));
    if (!answer) throw new Error("nobody signed in within 10 minutes");
    const grant = await flow.finish(attempt, answer.query);
    answer.response.end(`Signed in to ${upstream.name}. You can close this page.`);
    return grant;
  } catch (error) {
    answer?.response.end("Signing in failed. The terminal says why.");
    throw new UserError(`Signing in to ${upstream.name} failed: ${visible(messageOf(error))}.`);
  } finally {
    server.close();
    // A browser opens connections ahead of need, which would keep the command from ending.
    setTimeout(() => server.closeAllConnections(), 200).unref();
  }
}

/** Readable by its owner alone. */
export function createSecretKeyFile(path: string): void {
  if (existsSync(path)) return;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${systemRandom.hex()}${systemRandom.hex()}\n`, { flag: "wx", mode: 0o600 });
}

async function listen(server: Server, port: number): Promise<void> {
  await once(server.listen(port, "127.0.0.1"), "listening");
}

function answerTo(server: Server, state: string): Promise<Answer> {
  return new Promise((resolve) => {
    server.on("request", ({ url = "" }: IncomingMessage, response: ServerResponse) => {
      const query = Object.fromEntries(new URLSearchParams(url.slice(url.indexOf("?") + 1)));
      response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("connection", "close");
      if (query.state === state) resolve({ query, response });
      else response.writeHead(404).end("This is not the sign-in that the terminal is waiting for.");
    });
  });
}

/** The address has been printed, so it does not matter if no browser starts. */
function openBrowser(url: URL): void {
  const { BROWSER } = process.env;
  if (!BROWSER && !process.stderr.isTTY) return;
  const [program = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(program, [...args, url.href], { stdio: "ignore", detached: true })
    .on("error", () => undefined)
    .unref();
}
