import { dirname, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { isObject, type JsonObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import { LOCAL_AGENT } from "../../config/agents.js";
import { readSettings } from "../../config/read-settings.js";
import type { Environment } from "../../config/variables.js";
import { isPerUser, type NewGrant, type PerUserUpstream } from "../../upstream/users/grant.js";
import { OAuthSignIn } from "../../upstream/users/sign-in.js";
import { createSecretKeyFile, signInOnDesktop } from "../desktop-sign-in.js";
import { type LiveTools, liveTools } from "../live-tools.js";
import { loadStoreSettings } from "../placeholders.js";
import { withUsers } from "../with-users.js";

export const KEY_FOLDER = ".readback";
export const KEY_FILE = `${KEY_FOLDER}/secret_key`;

/** The servers that ask `init` for a sign-in. Each is kept, with `user_auth`, whether or not the user signs in now. */
export class SignIns {
  /** Undefined for a server that is still to be connected. */
  readonly grants = new Map<string, NewGrant | undefined>();

  /** With `wanted` unset, a user at a terminal is asked. */
  constructor(
    private readonly configPath: string,
    private readonly wanted: boolean | undefined,
  ) {}

  /** Adds `user_auth` to the entry of a server whose `answer` asks for a sign-in. Any other answer is returned as it is. */
  async resolve(
    name: string,
    entry: JsonObject,
    answer: LiveTools | undefined,
    env: Environment,
  ): Promise<LiveTools | undefined> {
    const hasCredential =
      isObject(entry.headers) && Object.keys(entry.headers).some((each) => /^authorization$/i.test(each));
    if (!answer || !("reason" in answer) || !answer.reason.startsWith("HTTP 401") || hasCredential) return answer;
    const settings = readSettings(
      { path: this.configPath, text: JSON.stringify({ policies: [], upstreams: { [name]: entry } }) },
      env,
    );
    const shared = settings.upstreams.get(name);
    if (shared?.kind !== "remote") return answer;
    const userAuth = {
      kind: "oauth",
      issuer: undefined,
      clientId: undefined,
      clientSecret: undefined,
      scope: undefined,
    } as const;
    const upstream: PerUserUpstream = { ...shared, userAuth };
    if (!(await new OAuthSignIn(upstream).isOffered())) return answer;

    entry.user_auth = { oauth: {} };
    const grant = (await this.agrees(name))
      ? await signInOnDesktop(upstream, settings.listen.port).catch(tell)
      : undefined;
    this.grants.set(name, grant);
    if (!grant) return { tools: [] };
    const signedIn = { ...shared, headers: { ...shared.headers, authorization: `Bearer ${grant.accessToken}` } };
    const secrets = [grant.accessToken, ...settings.secrets];
    return (await liveTools({ ...settings, secrets, upstreams: new Map([[name, signedIn]]) }, [name])).get(name);
  }

  /** Once the files are written. It gives the servers that are still to be connected. */
  async store(): Promise<string[]> {
    if (this.grants.size === 0) return [];
    createSecretKeyFile(join(dirname(this.configPath), KEY_FILE));
    const { settings } = loadStoreSettings(this.configPath);
    const kept = [...this.grants].filter(([name]) => isPerUser(settings.upstreams.get(name)));
    for (const [name, grant] of kept)
      if (grant) await withUsers(settings, (upstreams) => upstreams.connect(name, LOCAL_AGENT.id, grant));
    return kept.filter(([, grant]) => !grant).map(([name]) => name);
  }

  private async agrees(name: string): Promise<boolean> {
    if (this.wanted !== undefined || !process.stdin.isTTY) return this.wanted ?? false;
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const reply = await terminal.question(`${name} asks for a sign-in. Open your browser now? [Y/n] `);
    terminal.close();
    return !/^\s*n/i.test(reply);
  }
}

function tell(error: unknown): undefined {
  process.stderr.write(`${messageOf(error)}\n`);
}
