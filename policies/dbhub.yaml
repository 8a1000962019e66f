# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named dbhub. Copy it, and make it yours.

allow: [dbhub.execute_sql, dbhub.search_objects]

# Reads pass. Whatever else is not denied waits for a person.
rules:
  - id: one-statement
    tools: [dbhub.execute_sql]
    when: sql(args.sql).kind in ["multiple", "invalid"]
    then: deny
    message: Send one valid PostgreSQL statement at a time.

  - id: rows-only
    tools: [dbhub.execute_sql]
    when: '!(sql(args.sql).kind in ["select", "explain", "show", "insert", "update", "delete", "multiple", "invalid"])'
    then: deny
    message: Only SELECT, INSERT, UPDATE and DELETE are allowed.
