# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named notion. The agent adds and updates, and a person approves what removes.

# Left out: the list of users, moving pages, changing a block in place, and changing a database's columns.
allow:
  - notion.API-get-self
  - notion.API-post-search
  - notion.API-get-block-children
  - notion.API-retrieve-*
  - notion.API-query-data-source
  - notion.API-post-page
  - notion.API-patch-page
  - notion.API-patch-block-children
  - notion.API-create-a-comment
  - notion.API-update-page-markdown
  - notion.API-delete-a-block

let:
  decoded(value): 'type(value) == string ? parse_json(value) : value'

rules:
  - id: pages-have-a-parent
    tools: [notion.API-post-page]
    when: '!["page_id", "database_id", "data_source_id"].exists(key, key in decoded(args.parent))'
    then: deny
    message: Create the page inside a page or a database that is shared with you, not at the top of the workspace.

  - id: keep-the-pages-below
    tools: [notion.API-update-page-markdown]
    when: default(decoded(args[args.type]).allow_deleting_content, false) != false
    then: deny
    message: allow_deleting_content would delete the pages and databases inside this page. Leave it out.

limits:
  - id: runaway-notion-writes
    tools: [notion.API-post-page, notion.API-patch-*, notion.API-create-a-comment]
    max: 200
    per: 1h
    by: agent.id
    then: hold

redact:
  - { tools: [notion.*], fields: [person.email] }
