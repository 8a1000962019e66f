# yaml-language-server: $schema=../schemas/adapter.json
description: One PostgreSQL database, through @bytebase/dbhub

tools:
  search_objects: { effect: read }
  execute_sql:
    - when: sql(args.sql).read_only
      effect: read
    # Nothing here can tell which rows a statement changes, so none is read back.
    - effect: irreversible
      verify: none
      lock: 'size(sql(args.sql).tables) > 0 ? sql(args.sql).tables : ["*"]'
      summary: Run SQL (${sql(args.sql).kind})
