import { desktopAgent, LOCAL_AGENT } from "../../config/agents.js";
import type { Settings } from "../../config/settings.js";
import type { Vault } from "../../store/vault.js";
import type { NoGrant, PerUserUpstream } from "./grant.js";

const TAG_LENGTH = 32;

/** Tells a user how to connect. */
export class Invitations {
  /** Set once this process serves the console. */
  consoleUrl: (() => string) | undefined;

  constructor(
    private readonly settings: Settings,
    private readonly vault: Vault,
  ) {}

  /** The link names nobody and grants nothing: its page needs a sign-in, and only checks that it is the same person's. */
  linkFor({ name, userAuth }: PerUserUpstream, user: string): string | undefined {
    if (!this.consoleUrl || user === LOCAL_AGENT.id || userAuth.kind === "exchange") return undefined;
    return `${this.consoleUrl()}/connections/${name}?for=${this.tagsOf(name, user)[0]}`;
  }

  isFor(upstream: string, user: string, tag: string): boolean {
    return this.tagsOf(upstream, user).includes(tag);
  }

  describe(upstream: PerUserUpstream, user: string, { problem, detail }: NoGrant): string {
    const { name } = upstream;
    const cause = detail === undefined ? "" : ` (${detail})`;
    if (problem === "unavailable") return `The user's credential for ${name} is unavailable just now${cause}.`;
    if (upstream.userAuth.kind === "exchange") {
      return problem === "refused"
        ? `The user is not connected to ${name}: their token was refused${cause}. Tell the user.`
        : `The user is not connected to ${name}: it needs their own JWT to exchange, and they have sent none that is still valid. Ask them to sign in with their own client.`;
    }
    const what = {
      not_connected: `The user is not connected to ${name}.`,
      signed_out: `The user is not connected to ${name}.`,
      expired: `The user's connection to ${name} has expired.`,
      refused: `${name} refused the user's credential.`,
    }[problem];
    const link = this.linkFor(upstream, user);
    const how = link ? `to connect at ${link}` : `to run \`${this.command(name, user)}\` in a terminal`;
    return `${what} Ask them ${how} and then send the call again.`;
  }

  private command(upstream: string, user: string): string {
    const quoted = (word: string): string => (/^[\w@./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
    const as = user === desktopAgent(this.settings).id ? "" : ` --as ${quoted(user)}`;
    return `readback connect ${upstream}${as} --config ${quoted(this.settings.file)}`;
  }

  private tagsOf(upstream: string, user: string): string[] {
    return this.vault.digests(JSON.stringify(["connect", upstream, user])).map((each) => each.slice(0, TAG_LENGTH));
  }
}
