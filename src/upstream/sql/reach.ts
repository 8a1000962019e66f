import { HARMLESS_VOLATILE } from "../../sql/builtins.js";
import { type Parsed, parseSql } from "../../sql/parser.js";
import { type Name, type References, referencesIn, referencesInSource } from "../../sql/references.js";
import { StatementRefused } from "../../sql/statement.js";
import { type Hook, hooksOf, type Relation, relationsNamed, type Routine, routinesOf } from "./catalog.js";
import type { Session } from "./sessions.js";

// A rollback does not take back `setval`, and a read-only transaction does not stop `pg_terminate_backend`. So all that
// a statement could call is looked up before it runs. Names stand for every overload, which errs towards refusing.

/** All that a statement can read or run: itself, and through views, functions, operators and casts. */
export interface Reach {
  relations: Relation[];
  views: { name: string; query: Parsed }[];
  /** Functions that did not come with PostgreSQL, with the words of their bodies. */
  bodies: { name: string; words: string[] }[];
  /** The attributes that could be a function of a row. */
  rowFunctions: string[];
}

type Pending = References & { calls: number[]; via: string };

const MAX_OBJECTS = 500;
/** They are declared stable, and read whatever table a string names. */
const READS_BY_NAME = /^(table|schema|database)_to_xml/;
const INSPECTABLE = ["c", "internal", "sql", "plpgsql"];
const NOTHING: References = { functions: [], attributes: [], relations: [], types: [], operators: [] };

/** Throws StatementRefused if the statement could call a volatile function that is not known to be harmless. */
export async function reachOf(session: Session, statement: Parsed): Promise<Reach> {
  const reach: Reach = { relations: [], views: [], bodies: [], rowFunctions: [] };
  const seen = new Set<string>();
  const isNew = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
  const used = { types: new Set<string>(), named: new Set<string>(), operators: new Set<string>(), nests: false };
  const pending: Pending[] = [{ ...referencesIn(statement.node), calls: [], via: "" }];

  for (let next = pending.shift(); next; next = pending.shift()) {
    if (seen.size > MAX_OBJECTS)
      throw new StatementRefused(`The statement reaches more than ${MAX_OBJECTS} tables, views and functions.`);
    const follow = (via: string, references: References, calls: number[] | null): void =>
      void pending.push({ ...references, calls: calls ?? [], via: next.via || via });

    for (const relation of await relationsIn(session, next)) {
      if (!isNew(`relation ${relation.oid}`)) continue;
      reach.relations.push(relation);
      used.types.add(relation.name);
      for (const { typeName, nests } of relation.columns ?? []) {
        used.types.add(typeName.replace(/^_/, ""));
        used.nests ||= nests;
      }
      if (relation.definition === null) continue;
      const query = viewQuery(relation);
      reach.views.push({ name: relation.root, query });
      const { relations, types } = referencesIn(query.node);
      follow(`the view ${relation.root}`, { ...NOTHING, relations, types }, relation.calls);
    }

    for (const routine of await routinesIn(session, next)) {
      if (routine.unary && routine.takesRow) reach.rowFunctions.push(routine.name);
      if (!isNew(`routine ${routine.oid}`)) continue;
      const body = routine.source === null ? undefined : referencesInSource(routine.source);
      refuseIfItActs(routine, body?.words ?? [], next.via);
      for (const type of routine.types ?? []) used.types.add(type);
      if (body) reach.bodies.push({ name: routine.name, words: body.words });
      if (body ?? routine.calls) follow(`the function ${routine.name}`, body ?? NOTHING, routine.calls);
    }

    // A type's name may also be called as a function.
    const named = [...next.types, ...next.functions.map(({ name }) => name)].map((name) => name.replace(/^_/, ""));
    for (const name of named) used.named.add(name);
    for (const name of next.operators) used.operators.add(name);
    if (pending.length > 0) continue;
    for (const hook of await hooksOf(session, [...used.named])) {
      if (mayRun(hook, used) && isNew(JSON.stringify(hook)))
        follow(`the ${hook.kind} ${hook.name}`, { ...NOTHING, types: hook.types }, hook.calls);
    }
  }
  return reach;
}

export function isNamed({ schema, name }: Name, object: Relation | Routine): boolean {
  return object.name === name && (schema === undefined ? object.visible : schema === "*" || schema === object.schema);
}

async function relationsIn(session: Session, { relations }: Pending): Promise<Relation[]> {
  if (relations.length === 0) return [];
  const found = await relationsNamed(session, [...new Set(relations.map(({ name }) => name))]);
  return found.filter((relation) => relations.some((name) => isNamed(name, relation)));
}

async function routinesIn(session: Session, { functions, attributes, calls }: Pending): Promise<Routine[]> {
  const names = [...new Set([...functions, ...attributes].map(({ name }) => name))];
  if (names.length === 0 && calls.length === 0) return [];
  return (await routinesOf(session, names, calls)).filter(
    (routine) =>
      calls.includes(routine.oid) ||
      functions.some((name) => isNamed(name, routine)) ||
      attributes.some(({ name, ofRow }) => name === routine.name && routine.unary && (routine.takesRow || !ofRow)),
  );
}

function viewQuery({ root, definition }: Relation): Parsed {
  const parsed = parseSql(definition ?? "");
  const [query] = "error" in parsed ? [] : parsed.statements;
  if (!query) throw new StatementRefused(`The definition of the view ${root} could not be parsed.`);
  return query;
}

function refuseIfItActs({ name, builtin, volatile, language }: Routine, words: string[], via: string): void {
  const harmless = HARMLESS_VOLATILE.has(name) && (builtin || language === "c");
  const opaque = !INSPECTABLE.includes(language) || (language === "plpgsql" && words.includes("execute"));
  const why =
    volatile && !harmless
      ? "is volatile, so it may do things that a rollback does not take back"
      : opaque || READS_BY_NAME.test(name)
        ? "runs code that cannot be checked beforehand"
        : undefined;
  if (why)
    throw new StatementRefused(`The function ${name}${via && `, reached through ${via},`} ${why}. It is refused.`);
}

function mayRun(
  { kind, name, explicit, types }: Hook,
  used: { types: Set<string>; named: Set<string>; operators: Set<string>; nests: boolean },
): boolean {
  const isUsed = (type: string): boolean => used.nests || used.types.has(type) || used.named.has(type);
  const fits = types.length === 0 || types.some((type) => isUsed(type.replace(/^_/, "")));
  if (kind === "operator") return used.operators.has(name) && (explicit || fits);
  // Rows are returned as JSON, which uses a type's cast to json unasked.
  return kind === "domain" || (fits && (!explicit || used.named.has(name) || name === "json"));
}
