import { type Loose, Refusal, restBackend } from "./rest.js";

const TIME = "2025-01-01T12:00:00.000Z";
const user = (id: number) => ({ id, username: `user${id}` });
const stamps = { created_at: TIME, updated_at: TIME, closed_at: null, web_url: "" };
const people = { author_name: "", author_email: "", committer_name: "", committer_email: "" };
const commit = {
  id: "1a2b",
  short_id: "1a",
  title: "",
  ...people,
  authored_date: TIME,
  committed_date: TIME,
  web_url: "",
};

function found<T>(value: T | undefined, what: string) {
  if (value === undefined) throw new Refusal(404, { message: `404 ${what} Not Found` });
  return value;
}

const stripped = (text: string) => text.replaceAll("\r", "").trimEnd();

/** Stores fields as GitLab does: trimmed, sorted, 0 for "none", and a draft by its title alone. */
function edit(record: Loose, { labels, assignee_ids, reviewer_ids, milestone_id, state_event, ...rest }: Loose) {
  const users = (ids: number[]) =>
    ids
      .filter(Number)
      .toSorted((a, b) => a - b)
      .map(user);
  const names = (list: string) => [...new Set(list.split(",").map((name) => name.trim()))].filter(Boolean).toSorted();
  Object.assign(record, rest);
  if (labels !== undefined) record.labels = names(labels);
  if (assignee_ids) record.assignees = users(assignee_ids);
  if (reviewer_ids) record.reviewers = users(reviewer_ids);
  if (milestone_id !== undefined) {
    const milestone = { id: Number(milestone_id), iid: 1, title: "", state: "active", web_url: "" };
    record.milestone = milestone.id ? milestone : null;
  }
  if (state_event) record.state = state_event === "close" ? "closed" : "opened";
  return Object.assign(record, {
    title: record.title.trim(),
    description: record.description ? stripped(record.description) : null,
    due_date: record.due_date || null,
    draft: /^draft:/i.test(record.title),
    force_remove_source_branch: record.remove_source_branch ?? null,
  });
}

function open(records: Loose[], fields: Loose) {
  const iid = records.length + 1;
  const blank = { labels: [], assignees: [], milestone: null, merged_at: null, merge_commit_sha: null };
  records.push(
    edit({ id: 100 + iid, iid, project_id: 1, state: "opened", author: user(1), ...stamps, ...blank }, fields),
  );
  return records.at(-1)!;
}

/** One project, after GitLab's REST API reference. */
export function gitlab() {
  const files: Record<string, string> = { "a.txt": btoa("a"), "b.txt": btoa("b"), "c.txt": btoa("c") };
  const state = {
    records: { issues: [], merge_requests: [] } as Record<string, Loose[]>,
    discussions: [] as Loose[],
    branches: { main: files, work: { ...files }, old: { ...files } } as Record<string, Record<string, string>>,
  };
  type State = typeof state;
  const record = ({ records }: State, [, kind, iid]: string[]) =>
    found(
      records[kind!]?.find((each) => String(each.iid) === iid),
      "Record",
    );
  const branch = ({ branches }: State, name: string) => {
    found(branches[name], "Branch");
    const rights = { developers_can_push: false, developers_can_merge: false, can_push: true };
    return { name, commit, merged: false, protected: name === "main", default: name === "main", ...rights };
  };
  function comment({ discussions }: State, [, kind, iid, within]: string[], body: string) {
    if (!within)
      discussions.push({ id: `d${discussions.length}`, on: `${kind}/${iid}`, individual_note: true, notes: [] });
    const discussion = found(within ? discussions.find(({ id }) => id === within) : discussions.at(-1), "Discussion");
    const id = discussions.flatMap(({ notes }) => notes).length + 1;
    discussion.notes.push({ id, body: stripped(body), system: false });
    return discussion;
  }
  function change({ branches }: State, name: string, { action, file_path, previous_path, content, encoding }: Loose) {
    const tree = found(branches[name], "Branch");
    const bytes =
      encoding === "base64" ? content : content && Buffer.from(content.replaceAll("\r\n", "\n")).toString("base64");
    if (action === "delete") delete tree[file_path];
    else tree[file_path] = bytes ?? tree[previous_path];
    if (action === "move") delete tree[previous_path];
    return { file_path, branch: name };
  }

  for (const title of ["Slow checkout", "Typo", "Spam"])
    open(state.records.issues!, { title, labels: "bug,ui", assignee_ids: [1], milestone_id: 4 });
  for (const source_branch of ["one", "two", "three"])
    open(state.records.merge_requests!, { title: "Draft: Fix", source_branch, target_branch: "main" });
  comment(state, ["", "merge_requests", "1"], "Why?");
  for (let count = 0; count < 120; count++) comment(state, ["", "issues", "1"], "+1");

  const project = "/api/v4/projects/*";
  const kind = `${project}/(issues|merge_requests)`;
  return restBackend(state, {
    [`GET ${project}`]: () => ({
      id: 1,
      name: "shop",
      path_with_namespace: "acme/shop",
      description: null,
      default_branch: "main",
    }),
    [`GET ${kind}`]: ({ records }, { path, query }) =>
      records[path[1]!]!.filter((each) => [null, each.source_branch].includes(query.get("source_branch")))
        .toReversed()
        .slice(0, Number(query.get("per_page") ?? 20)),
    [`POST ${kind}`]: ({ records }, { path, body }) => open(records[path[1]!]!, body),
    [`GET ${kind}/*`]: (now, { path }) => record(now, path),
    [`PUT ${kind}/*`]: (now, { path, body }) => edit(record(now, path), body),
    [`DELETE ${kind}/*`]: (now, { path }) => void (record(now, path).iid = null),
    [`PUT ${kind}/*/merge`]: (now, { path, body }) =>
      Object.assign(record(now, path), body.auto_merge ? { merge_when_pipeline_succeeds: true } : { state: "merged" }),
    [`GET ${kind}/*/discussions`]: ({ discussions }, { path, query, headers }) => {
      const all = discussions.filter(({ on }) => on === `${path[1]}/${path[2]}`);
      const [page, size] = [Number(query.get("page") ?? 1), Number(query.get("per_page") ?? 20)];
      headers["x-next-page"] = page * size < all.length ? String(page + 1) : "";
      return all.slice((page - 1) * size, page * size);
    },
    [`POST ${kind}/*/discussions`]: (now, { path, body }) => comment(now, path, body.body),
    [`POST ${kind}/*/notes`]: (now, { path, body }) => comment(now, path, body.body).notes.at(-1),
    [`POST ${kind}/*/discussions/*/notes`]: (now, { path, body }) => comment(now, path, body.body).notes.at(-1),
    [`GET ${project}/repository/branches/*`]: (now, { path }) => branch(now, path[1]!),
    [`DELETE ${project}/repository/branches/*`]: ({ branches }, { path }) => delete branches[path[1]!],
    [`POST ${project}/repository/branches`]: (now, { body }) => {
      if (now.branches[body.branch]) throw new Refusal(400, { message: "Branch already exists" });
      now.branches[body.branch] = { ...now.branches[body.ref] };
      return branch(now, body.branch);
    },
    [`GET ${project}/repository/files/*`]: ({ branches }, { path: [, file_path], query }) => {
      return { file_path, encoding: "base64", content: found(branches[query.get("ref")!]?.[file_path!], "File") };
    },
    [`(?:POST|PUT) ${project}/repository/files/*`]: (now, { path, body }) =>
      change(now, body.branch, { ...body, file_path: path[1] }),
    [`POST ${project}/repository/commits`]: (now, { body }) => {
      for (const action of body.actions) change(now, body.branch, action);
      return { ...commit, parent_ids: [] };
    },
  });
}
