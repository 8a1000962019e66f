# yaml-language-server: $schema=../schemas/adapter.json
description: Notion pages, blocks and comments, through @notionhq/notion-mcp-server

# The server reports every failure as a success. A page's own text is never at the top level of a reply.
errors:
  - { when: 'code == "object_not_found"', class: not_found }
  - { when: "status in [401, 403]", class: unauthorized }
  - { when: status == 429, class: rate_limited }
  - { when: 'status == 409 || status == 400 && result.message.contains("that is archived")', class: precondition_failed }
  - { when: status == 400, class: invalid_arguments }
  - { when: status == 504, class: timeout }
  # A status of "error" is the server's word for a reply that was not Notion's own, such as a gateway's page.
  - { when: 'status in [502, 503, 529] || result.status == "error"', class: unavailable }
  - { when: 'result.object == "error"', class: internal }

lookups:
  # The checks below leave out a relation or a text that is cut off.
  page(id): { tool: API-retrieve-a-page, args: { page_id: "${id}" }, truncated: "false" }
  markdown(id): { tool: API-retrieve-page-markdown, args: { page_id: "${id}" }, truncated: "false" }
  block(id):
    tool: API-retrieve-a-block
    args: { block_id: "${id}" }
    select: 'is_trashed(result) ? null : merge(as_block(result), {"id": result.id})'
  children(id):
    tool: API-get-block-children
    args: { block_id: "${id}", page_size: 100 }
    pages: &cursor { next: result.next_cursor, param: start_cursor }
    select: 'result.results.map(b, merge(as_block(b), {"id": b.id}))'
  comments(id):
    tool: API-retrieve-a-comment
    args: { block_id: "${id}", page_size: 100 }
    pages: *cursor
    select: 'result.results.map(c, {"id": c.id, "text": text(c.rich_text)})'

let:
  code: 'result.object == "error" ? result.code : ""'
  status: 'result.object == "error" ? result.status : 0'

  # The server takes an object as JSON text too, and Notion takes an id with or without its dashes.
  decoded(value): 'type(value) == string && dyn(value).matches(r"^\s*[\[{]") ? parse_json(dyn(value)) : value'
  uuid(id): >
    cel.bind(hex, id.replace("-", "").lowerAscii(), size(hex) != 32 ? id
      : [hex.substring(0, 8), hex.substring(8, 12), hex.substring(12, 16), hex.substring(16, 20), hex.substring(20)].join("-"))
  is_trashed(o): default(o.in_trash, false) || default(o.archived, false)

  # These bring a request and what Notion stores of it to one form. Null is for what cannot be compared.
  text(runs): decoded(runs).map(run, default(decoded(run).text.content, "")).join("").trim()
  parent(p): >
    merge(["page_id", "database_id", "data_source_id"].filter(key, key in p).map(key, {key: uuid(p[key])})
          + (has(p.workspace) || default(p.type, "") == "workspace" ? [{"workspace": true}] : []))
  minute(time): 'time == null ? "" : time.contains("T") ? string(timestamp(int(timestamp(time)) - int(timestamp(time)) % 60)) : time'
  option(o): 'o == null ? {"name": ""} : has(o.id) && !has(o.name) ? {"id": o.id} : {"name": o.name.lower()}'
  ids(list): 'size(list) >= 25 ? null : sort(distinct(list.map(each, uuid(each.id))))' # a page shows no more than 25
  plain(v): >
    type(v) == list ? (v.all(run, has(run.text)) && size(v) > 0 ? text(v) : null)
    : type(v) != map ? null
    : has(v.title) ? text(v.title)
    : has(v.rich_text) ? text(v.rich_text)
    : has(v.select) ? option(v.select)
    : has(v.status) ? option(v.status)
    : has(v.multi_select) ? (v.multi_select.all(o, has(o.name)) ? sort(distinct(v.multi_select.map(o, o.name.lower()))) : null)
    : has(v.date) ? (default(v.date.time_zone, null) != null ? null
        : {"start": minute(default(v.date.start, null)), "end": minute(default(v.date.end, null))})
    : has(v.people) ? ids(v.people)
    : has(v.relation) ? ids(v.relation)
    : has(v.checkbox) ? v.checkbox
    : ["number", "url", "email", "phone_number"].filter(key, key in v).map(key, default(v[key], ""))[?0].orValue(null)
  stored(v): >
    has(v.select) && v.select != null || has(v.status) && v.status != null
      ? merge(plain(v), {"id": default(v.select.id, default(v.status.id, null))}) : plain(v)
  # A request may name a property by its name or by its id.
  is_named(properties, name, key): key == name || key == default(properties[name].id, name)
  name_in(properties, key): 'key in properties ? key : properties.filter(name, is_named(properties, name, key))[?0].orValue(key)'
  as_page(p): >
    p == null ? null : {"parent": parent(default(p.parent, {})), "in_trash": is_trashed(p),
      "icon": default(p.icon.emoji, null), "cover": default(p.cover.external.url, null),
      "properties": merge(p.properties.map(name, {name: stored(p.properties[name])}))}
  trashes: args.in_trash == true || args.archived == true
  asked_properties: decoded(default(args.properties, {}))
  asked_of(p): >
    without_nulls({"icon": default(decoded(args.icon).emoji, null), "cover": default(decoded(args.cover).external.url, null),
      "properties": without_nulls(merge(asked_properties.map(key,
        {name_in(default(p.properties, {}), key): plain(decoded(asked_properties[key]))})))})
  kind(b): default(b.type, b.filter(key, type(b[key]) == map)[0])
  as_block(b): '{"type": kind(b), "text": text(default(b[kind(b)].rich_text, []))}'
  asked_blocks: default(args.children, []).map(b, as_block(decoded(b)))
  added(old, new): cel.bind(known, default(old, []).map(b, b.id), new.filter(b, !(b.id in known)))
  # Others may be writing in the same place.
  holds_the_blocks(blocks): 'blocks.map(b, {"type": b.type, "text": b.text}).filter(b, b in asked_blocks) == asked_blocks'

  # Notion writes Markdown anew from its blocks, so only the words of plain lines are sure to come back.
  # Tags and the targets of links are left out: a file's address is signed anew for each read.
  words(source): source.find_all(r"\]\([^)]*\)|<[^>\n]*>|[\pL\pN]+").filter(word, !word.matches(r"^[\]<]")).join(" ")
  edit: decoded(args[args.type])
  new_lines: >
    (args.type == "update_content" ? edit.content_updates.map(u, u.new_str).join("\n") : default(edit.new_str, edit.content))
      .split("\n").filter(line, !line.matches(r"[<{&]|://|\]\(|^\s*(```|~~~)"))
      .map(line, words(line.find_all(r"^\s*(?:[0-9]+[.)]|[-*+] \[[ xX]\])?(.*)")[0])).filter(line, line != "")

tools:
  API-get-self: { effect: read }
  API-get-user: { effect: read }
  API-get-users: { effect: read }
  API-post-search: { effect: read }
  API-get-block-children: { effect: read }
  API-retrieve-a-block: { effect: read }
  API-retrieve-a-comment: { effect: read }
  API-retrieve-a-page: { effect: read }
  API-retrieve-a-page-property: { effect: read }
  API-retrieve-page-markdown: { effect: read }
  API-retrieve-a-database: { effect: read }
  API-retrieve-a-data-source: { effect: read }
  API-query-data-source: { effect: read }
  API-list-data-source-templates: { effect: read }

  API-post-page:
    effect: write
    summary: Create a page in ${args.parent}
    lock: parent(decoded(args.parent))
    verify:
      - read: as_page(page(uuid(result.id)))
        expect: '${merge(asked_of(result), {"parent": parent(decoded(args.parent))})}'
      - when: size(asked_blocks) > 0
        read: children(uuid(result.id))
        require: holds_the_blocks(after)

  API-patch-page:
    - when: trashes
      effect: irreversible # the trash is emptied in time, and takes the pages below with it
      idempotent: true
      summary: Move the page ${args.page_id} to the trash
      verify:
        - read: &page as_page(page(uuid(args.page_id)))
          expect: '${merge(asked_of(page(uuid(args.page_id))), {"in_trash": true})}'
    - effect: write
      idempotent: true
      summary: Update the page ${args.page_id}
      verify:
        - read: *page
          expect: '${merge(asked_of(page(uuid(args.page_id))), has(args.in_trash) || has(args.archived) ? {"in_trash": trashes} : {})}'
        # Links, styles and mentions cannot be told from the request, but the reply says what Notion made of them.
        - for_each: asked_properties.map(key, name_in(default(page(uuid(args.page_id)).properties, {}), key))
          when: has(result.properties[item].title) || has(result.properties[item].rich_text)
          read: page(uuid(args.page_id)).properties[?item].orValue(null)
          require: after == result.properties[item]

  API-patch-block-children:
    effect: write
    summary: Add ${size(args.children)} blocks to ${args.block_id}
    verify:
      - read: children(uuid(args.block_id))
        require: holds_the_blocks(added(before, after))

  API-create-a-comment:
    effect: write
    summary: Comment on ${args.parent}
    verify:
      - read: comments(uuid(default(decoded(args.parent).page_id, decoded(args.parent).block_id)))
        adds: { text: "${text(args.rich_text)}" }

  API-update-page-markdown:
    effect: irreversible
    summary: Rewrite the content of the page ${args.page_id}
    lock: uuid(args.page_id)
    verify:
      - when: size(new_lines) > 0 && !default(markdown(uuid(args.page_id)).truncated, false)
        read: words(default(markdown(uuid(args.page_id)).markdown, ""))
        require: new_lines.all(line, after.contains(line))

  API-move-page:
    effect: irreversible # a page takes on the readers of its new parent
    idempotent: true
    summary: Move the page ${args.page_id} to ${args.parent}
    verify:
      - read: *page
        expect: { parent: "${parent(decoded(args.parent))}" }

  API-delete-a-block:
    effect: irreversible
    summary: Delete the block ${args.block_id}
    verify:
      - { read: block(uuid(args.block_id)), gone: true }

  API-update-a-block: { effect: irreversible, verify: none, lock: args.block_id }
  API-create-a-data-source: { effect: irreversible, verify: none, lock: args.parent }
  API-update-a-data-source: { effect: irreversible, verify: none, lock: args.data_source_id }
