const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** Volatile, because their answers vary, but they change nothing. */
export const HARMLESS_VOLATILE = words(`
  clock_timestamp timeofday random random_normal gen_random_uuid uuidv4 uuidv7 uuid_generate_v1 uuid_generate_v4
  pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_lock_status
  bernoulli system`);

export const CLOCK_FUNCTIONS = words(`now clock_timestamp statement_timestamp transaction_timestamp`);
export const UUID_FUNCTIONS = words(`gen_random_uuid uuidv4 uuidv7 uuid_generate_v1 uuid_generate_v4`);

/** For text with no database to ask: PostgreSQL's own functions that are known to do nothing but compute. */
export const PURE_FUNCTIONS = words(`
  count sum avg min max every bool_and bool_or bit_and bit_or array_agg string_agg json_agg jsonb_agg json_object_agg
  jsonb_object_agg stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp mode
  percentile_cont percentile_disc row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value
  last_value nth_value abs cbrt ceil ceiling degrees div exp floor gcd lcm ln log log10 mod pi pow power radians round
  sign sqrt trunc width_bucket sin cos tan asin acos atan atan2 ascii bit_length btrim char_length character_length
  chr concat concat_ws format initcap left length lower lpad ltrim md5 normalize octet_length overlay position
  quote_ident quote_literal regexp_count regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array
  regexp_split_to_table regexp_substr repeat replace reverse right rpad rtrim split_part starts_with string_to_array
  strpos substr substring to_hex translate upper encode decode convert_from convert_to sha256 like_escape
  similar_to_escape to_char to_date to_number to_timestamp age date date_bin date_part date_trunc extract isfinite
  justify_days justify_hours justify_interval make_date make_interval make_time make_timestamp make_timestamptz now
  overlaps statement_timestamp timezone transaction_timestamp array_append array_cat array_dims array_length
  array_lower array_position array_positions array_prepend array_remove array_replace array_to_string array_upper
  cardinality unnest generate_series generate_subscripts daterange int4range int8range numrange tsrange tstzrange
  isempty to_json to_jsonb row_to_json array_to_json json_build_array json_build_object jsonb_build_array
  jsonb_build_object json_array_elements json_array_elements_text json_array_length jsonb_array_elements
  jsonb_array_elements_text jsonb_array_length json_each json_each_text jsonb_each jsonb_each_text json_extract_path
  json_extract_path_text jsonb_extract_path jsonb_extract_path_text json_object_keys jsonb_object_keys json_typeof
  jsonb_typeof jsonb_pretty jsonb_set jsonb_strip_nulls jsonb_path_exists jsonb_path_query jsonb_path_query_array
  jsonb_path_query_first jsonb_to_record jsonb_to_recordset to_tsvector to_tsquery plainto_tsquery phraseto_tsquery
  websearch_to_tsquery ts_rank ts_headline num_nonnulls num_nulls version current_database current_schema
  current_setting pg_typeof pg_size_pretty format_type obj_description col_description pg_get_constraintdef
  pg_get_expr pg_get_indexdef pg_get_viewdef`);

export const BUILTIN_TYPES = words(`
  bool int2 int4 int8 float4 float8 numeric money text varchar bpchar char name bytea date time timetz timestamp
  timestamptz interval uuid json jsonb jsonpath xml inet cidr macaddr bit varbit tsvector tsquery oid regclass regtype
  point int4range int8range numrange daterange tsrange tstzrange`);

export const BUILTIN_OPERATORS = words(`
  = <> < > <= >= + - * / % ^ || & | # ~ << >> @ |/ ||/ ~* !~ !~* ~~ ~~* !~~ !~~* ^@ -> ->> #> #>> #- @> <@ ? ?| ?& @?
  @@ && &< &> -|- <-> <<= >>=`);
