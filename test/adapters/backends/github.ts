import { type Loose, Refusal, restBackend } from "./rest.js";

type State = { issues: Loose[]; comments: Loose[]; branches: Record<string, Record<string, string>> };

function found<T>(value: T | undefined) {
  if (value === undefined) throw new Refusal(404, { message: "Not Found" });
  return value;
}

const numbered = ({ issues }: State, number: unknown) => found(issues[Number(number) - 1]);

/** Stores fields as GitHub does: a label or a login takes the case of the one that exists. */
function edit(issue: Loose, { title, body, state, draft, labels, assignees, milestone, base, head, reviewers }: Loose) {
  const fields = {
    title: title?.trim(),
    body,
    state,
    draft,
    labels: labels?.toSorted().map((name: string) => ({ name: name.toLowerCase() })),
    assignees: assignees?.map((login: string) => ({ login: login.toUpperCase() })),
    requested_reviewers: reviewers?.filter((login: string) => login !== "stranger").map((login: string) => ({ login })),
    milestone: milestone && { number: milestone },
    base: base && { ref: base },
    head: head && { ref: head.split(":").at(-1), sha: "1a2b" },
  };
  Object.assign(issue, JSON.parse(JSON.stringify(fields)));
  return { id: String(issue.id), url: `https://github.example/acme/shop/issues/${issue.number}` };
}

function open({ issues }: State, args: Loose) {
  const number = issues.length + 1;
  const kind = args.head ? { pull_request: {}, merged_at: null, draft: false } : {};
  issues.push({
    id: 100 + number,
    number,
    state: "open",
    body: null,
    labels: [],
    assignees: [],
    milestone: null,
    ...kind,
  });
  return edit(issues.at(-1)!, args);
}

/** Each write's arguments as the server's README lists them, with ! if required, and what it does. */
const WRITES: Record<string, [string, (state: State, args: Loose) => unknown]> = {
  issue_write: [
    "method! issue_number title body state state_reason labels assignees milestone type",
    (now, args) => (args.method === "create" ? open(now, args) : edit(numbered(now, args.issue_number), args)),
  ],
  add_issue_comment: [
    "issue_number! body",
    ({ comments }, { issue_number, body }) =>
      comments.push({ id: comments.length, issue_url: `/issues/${issue_number}`, body }),
  ],
  create_pull_request: ["title! body head! base! draft reviewers", open],
  update_pull_request: [
    "pullNumber! title body state base draft reviewers",
    (now, args) => edit(numbered(now, args.pullNumber), args),
  ],
  merge_pull_request: [
    "pullNumber! merge_method",
    (now, args) =>
      Object.assign(numbered(now, args.pullNumber), { state: "closed", merged_at: "2025-01-01T12:00:00Z" }),
  ],
  create_branch: ["branch! from_branch", ({ branches }, args) => (branches[args.branch] = { ...branches.main })],
  create_or_update_file: [
    "branch! path! content! message! sha",
    ({ branches }, args) => (branches[args.branch]![args.path] = args.content),
  ],
  push_files: [
    "branch! files! message!",
    ({ branches }, { branch, files }) => files.map(({ path, content }: Loose) => (branches[branch]![path] = content)),
  ],
  delete_file: ["branch! path! message!", ({ branches }, args) => delete branches[args.branch]![args.path]],
};

/** GitHub's REST API for one repository, and at /mcp a stand-in for the server that also lists `otherTools`. */
export function github(otherTools: string[]) {
  const state: State = { issues: [], comments: [], branches: { main: { "a.txt": "a" }, work: { "a.txt": "a" } } };
  open(state, { title: "Slow checkout", labels: ["bug", "ui"] });
  for (const head of ["one", "two", "three"]) open(state, { title: "Fix", head, base: "main", draft: true });

  const tools = [...new Set([...Object.keys(WRITES), ...otherTools])].map((name) => {
    const names = ["owner!", "repo!", ...(WRITES[name]?.[0].split(" ") ?? [])];
    const properties = Object.fromEntries(names.map((each) => [each.replace("!", ""), {}]));
    const required = Object.keys(properties).filter((each) => names.includes(`${each}!`));
    return { name, inputSchema: { type: "object", properties, required } };
  });
  const methods: Record<string, (now: State, params: Loose) => unknown> = {
    initialize: () => ({
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "github", version: "1" },
    }),
    "tools/list": () => ({ tools }),
    "tools/call": (now, { name, arguments: args }) => ({
      content: [{ type: "text", text: JSON.stringify(WRITES[name]![1](now, args)) }],
    }),
  };

  const repo = "GET /repos/acme/shop";
  const newest = (all: Loose[], headers: Record<string, string>) => {
    headers.link = '<?page=2>; rel="next"';
    return all.toReversed();
  };
  return restBackend(state, {
    "POST /mcp": (now, { body: { id, method, params } }) => {
      const result = methods[method]?.(now, params);
      return {
        jsonrpc: "2.0",
        id,
        ...(result ? { result } : { error: { code: -32601, message: "Method not found" } }),
      };
    },
    [repo]: () => ({ default_branch: "main", private: true }),
    [`${repo}/issues`]: ({ issues }, { headers }) => newest(issues, headers),
    [`${repo}/pulls`]: ({ issues }, { headers }) =>
      newest(
        issues.filter(({ head }) => head),
        headers,
      ),
    [`${repo}/issues/comments`]: ({ comments }, { headers }) => newest(comments, headers),
    [`${repo}/(?:issues|pulls)/*`]: (now, { path }) => numbered(now, path[0]),
    [`${repo}/branches/*`]: ({ branches }, { path }) =>
      found(branches[path[0]!]) && { commit: { sha: "1a2b" }, protected: false },
    [`${repo}/contents/*`]: ({ branches }, { path, query }) => {
      const content = found(branches[query.get("ref")!.replace("refs/heads/", "")]?.[path[0]!]);
      return {
        encoding: "base64",
        content: Buffer.from(content)
          .toString("base64")
          .replaceAll(/.{1,60}/g, "$&\n"),
      };
    },
  });
}
