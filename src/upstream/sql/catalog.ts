import type { Session } from "./sessions.js";

// Objects with an oid below 16384 came with PostgreSQL. Arguments are JSON, so that one plan serves every call.

export interface Column {
  name: string;
  /** As SQL spells it, and its bare name. */
  type: string;
  typeName: string;
  /** pg_type's `typcategory`: D is for dates and times. */
  category: string;
  /** A domain or a composite, which may hold any other type. */
  nests: boolean;
  readable: boolean;
  /** Its default is a sequence, the time or a function that is not immutable. */
  defaultVaries: boolean;
  identity: boolean;
  /** GENERATED ALWAYS AS (…). */
  computed: boolean;
}

export interface Relation {
  oid: number;
  schema: string;
  name: string;
  visible: boolean;
  builtin: boolean;
  /** pg_class's `relkind`. */
  kind: string;
  /** Its own name, or its partitioned table's. */
  root: string;
  columns: Column[] | null;
  key: string[] | null;
  hasRules: boolean;
  hasHeirs: boolean;
  hasBeforeTrigger: boolean;
  /** A view's query, and the functions that PostgreSQL resolved in it. */
  definition: string | null;
  calls: number[] | null;
}

export interface Routine {
  oid: number;
  schema: string;
  name: string;
  visible: boolean;
  builtin: boolean;
  volatile: boolean;
  language: string;
  /** Whether it can be called with one argument, and with a row as that. */
  unary: boolean;
  takesRow: boolean;
  source: string | null;
  /** An aggregate's own functions. */
  calls: number[] | null;
  types: string[] | null;
}

/** Code that runs with no call in the text: an operator's, a cast's, or a domain's check. */
export interface Hook {
  kind: "operator" | "cast" | "domain";
  name: string;
  /** A cast that has to be asked for, or an operator whose name PostgreSQL does not use. */
  explicit: boolean;
  /** Those of its operands' types that did not come with PostgreSQL. */
  types: string[];
  calls: number[];
}

const NAMES = "any(array(select json_array_elements_text($1))::name[])";
const callsIn = (tree: string): string =>
  `array(select m[1]::oid from regexp_matches(${tree}::text, ':(?:funcid|opfuncid|aggfnoid|winfnoid) (\\d+)', 'g') m)`;
export const rootName = (oid: string): string =>
  `(select rn.nspname || '.' || r.relname from pg_class r join pg_namespace rn on rn.oid = r.relnamespace
    where r.oid = coalesce(pg_partition_root(${oid}), ${oid}))`;

/** The primary key of the relation `c`, else a unique index on columns that are never null. */
export const KEY_COLUMNS = `(
  select array(select a.attname::text from pg_attribute a where a.attrelid = c.oid and a.attnum = any(k.numbers)
    order by array_position(k.numbers, a.attnum))
  from pg_index i, lateral (select (i.indkey::int2[])[0:i.indnkeyatts - 1] as numbers) k
  where i.indrelid = c.oid and i.indisunique and i.indisvalid and i.indpred is null and i.indexprs is null
    and not exists (select from pg_attribute a where a.attrelid = c.oid and a.attnum = any(k.numbers) and not a.attnotnull)
  order by i.indisprimary desc, i.indexrelid limit 1)`;

const RELATIONS = `
select c.oid, n.nspname as schema, c.relname as name, pg_table_is_visible(c.oid) as visible, c.oid < 16384 as builtin,
  c.relkind as kind, ${rootName("c.oid")} as root, ${KEY_COLUMNS} as key,
  (select json_agg(json_build_object('name', a.attname, 'type', format_type(a.atttypid, a.atttypmod),
      'typeName', t.typname, 'category', t.typcategory, 'nests', t.oid >= 16384 and t.typtype in ('c', 'd'),
      'readable', has_column_privilege(c.oid, a.attnum, 'select'), 'identity', a.attidentity <> '',
      'computed', a.attgenerated <> '',
      'defaultVaries', a.attidentity <> '' or a.atthasdef and (
        select d.adbin::text like '%SQLVALUEFUNCTION%' or exists (select from pg_proc p
          where p.oid = any(${callsIn("d.adbin")}) and (p.provolatile = 'v' or p.proname ~ '^now$|_timestamp$'))
        from pg_attrdef d where d.adrelid = c.oid and d.adnum = a.attnum)) order by a.attnum)
    from pg_attribute a, lateral (select * from pg_type where oid = a.atttypid limit 1) t
    where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped) as columns,
  c.relhasrules and exists (select from pg_rewrite where ev_class = c.oid) as "hasRules",
  c.relkind = 'r' and c.relhassubclass and exists (select from pg_inherits where inhparent = c.oid) as "hasHeirs",
  (c.relhastriggers or c.relkind = 'p') and exists (select from pg_trigger where tgtype & 3 = 3
    and tgrelid = any(c.oid || array(select relid::oid from pg_partition_tree(c.oid)))) as "hasBeforeTrigger",
  case when c.relkind = 'v' and c.oid >= 16384 then pg_get_viewdef(c.oid) end as definition,
  case when c.relkind = 'v' and c.oid >= 16384 then
    (select ${callsIn("ev_action")} from pg_rewrite where ev_class = c.oid and ev_type = '1') end as calls
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relname = ${NAMES} and c.relkind not in ('i', 'I', 'c')`;

const ROUTINES = `
select p.oid, n.nspname as schema, p.proname as name, n.nspname = any(current_schemas(true)) as visible,
  p.oid < 16384 as builtin, p.provolatile = 'v' as volatile, l.lanname as language,
  p.pronargs >= 1 and p.pronargs - p.pronargdefaults <= 1 and p.proargtypes[0] <> 'internal'::regtype as unary,
  coalesce((select typtype in ('c', 'p', 'd') or oid >= 16384 from pg_type where oid = p.proargtypes[0]), false) as "takesRow",
  case when p.oid >= 16384 and l.lanname in ('sql', 'plpgsql') then
    concat_ws(' ', p.prosrc, pg_get_function_sqlbody(p.oid), pg_get_expr(p.proargdefaults, 0)) end as source,
  case when p.oid >= 16384 then (select array[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn,
    aggmfinalfn]::oid[] from pg_aggregate where aggfnoid = p.oid) end as calls,
  case when p.oid >= 16384 then
    array(select typname::text from pg_type where oid = any(p.proargtypes::oid[] || p.prorettype)) end as types
from pg_proc p join pg_namespace n on n.oid = p.pronamespace join pg_language l on l.oid = p.prolang
where p.proname = ${NAMES} or p.oid = any(array(select json_array_elements_text($2))::oid[])`;

const userTypes = (...oids: string[]): string =>
  `array(select typname::text from pg_type where oid >= 16384 and oid in (${oids.join(", ")}))`;
const mayAct = (oid: string): string =>
  `(select p.provolatile = 'v' or p.prolang not in (12, 13) from pg_proc p where p.oid = ${oid})`;

const HOOKS = `
select 'operator' as kind, o.oprname::text as name, ${userTypes("o.oprleft", "o.oprright")} as types,
  not exists (select from pg_operator b where b.oprname = o.oprname and b.oid < 16384) as explicit,
  array[o.oprcode::oid] as calls
from pg_operator o where o.oid >= 16384 and ${mayAct("o.oprcode")}
union all
select 'cast', (select typname::text from pg_type where oid = c.casttarget), ${userTypes("c.castsource", "c.casttarget")},
  c.castcontext = 'e', array[c.castfunc]
from pg_cast c where c.oid >= 16384 and ${mayAct("c.castfunc")}
union all
select 'domain', t.typname::text, ${userTypes("t.typbasetype")}, true,
  coalesce((select array_agg(f) from pg_constraint k, unnest(${callsIn("k.conbin")}) f where k.contypid = t.oid), '{}')
from pg_type t where t.typname = ${NAMES} and t.typtype = 'd'`;

export function relationsNamed(session: Session, names: string[]): Promise<Relation[]> {
  return session.query(RELATIONS, [JSON.stringify(names)], "readback_relations");
}

export function routinesOf(session: Session, names: string[], oids: number[]): Promise<Routine[]> {
  return session.query(ROUTINES, [JSON.stringify(names), JSON.stringify(oids)], "readback_routines");
}

/** Every operator and cast that could act, and the domains among `types`. */
export function hooksOf(session: Session, types: string[]): Promise<Hook[]> {
  return session.query(HOOKS, [JSON.stringify(types)], "readback_hooks");
}
