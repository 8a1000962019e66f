# yaml-language-server: $schema=../schemas/tests.json
adapters: { notion: notion }

cases:
  - { name: moving a page is hidden, call: notion.API-move-page, expect: hidden }
  - { name: a search is a read although it is posted, call: notion.API-post-search, expect: read }

  - name: a new page
    call: notion.API-post-page
    cases:
      - { name: is allowed under a page, args: { parent: { page_id: a } }, expect: allow }
      - { name: is denied at the top, args: { parent: '{"type": "workspace"}' }, expect: deny, rules: pages-have-a-parent }
      - name: is held after 200 writes in an hour
        args: { parent: { page_id: a } }
        used: { runaway-notion-writes: 200 }
        expect: hold
        rules: runaway-notion-writes

  - name: a page
    call: notion.API-patch-page
    args: { page_id: a }
    cases:
      - { name: can be taken out of the trash, args: { in_trash: false }, expect: allow }
      - { name: is put there by a person, args: { archived: true }, expect: hold }

  - name: rewriting a page
    call: notion.API-update-page-markdown
    args: { page_id: a, type: replace_content, replace_content: { new_str: Hello } }
    cases:
      - { name: waits for approval, expect: hold }
      - name: cannot take other pages with it
        args: { replace_content: { allow_deleting_content: true } }
        expect: deny
        rules: keep-the-pages-below

  - name: a reply that is not marked as an error
    call: notion.API-retrieve-a-page
    args: { page_id: a }
    cases:
      - { name: may be a missing page, reply: { result: { object: error, status: 404, code: object_not_found } }, expect: not_found }
      - { name: may be a gateway's page, reply: { result: { status: error, data: <html> } }, expect: unavailable }
      - { name: may be an error that is new, reply: { result: { object: error, status: 418, code: teapot } }, expect: internal }
      - { name: may be a page about errors, reply: { result: { object: page, properties: { status: error } } }, expect: ok }
