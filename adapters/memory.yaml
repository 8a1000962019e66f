# yaml-language-server: $schema=../schemas/adapter.json
description: A knowledge graph, through @modelcontextprotocol/server-memory

defaults:
  settle: 0s
  idempotent: true   # the graph is made of sets
  lock: '"graph"'    # each write saves the whole graph, so two at once would lose one

errors:
  - when: type(result) == string && result.matches("^Entity with name .* not found")
    class: not_found

lookups:
  entity(name):
    tool: open_nodes
    args: { names: ["${name}"] }
    select: result.entities[?0].orValue(null)
  relation(from, to, kind):
    tool: open_nodes
    args: { names: ["${from}", "${to}"] }
    # A relation is stored even if its entities do not exist, and open_nodes shows it only if one does.
    select: >-
      (size(result.entities) > 0 ? result.relations : relations())
      .filter(r, r.from == from && r.to == to && r.relationType == kind)[?0].orValue(null)
  relations():
    tool: read_graph
    select: result.relations
  relations_of(names):
    tool: open_nodes
    args: { names: "${names}" }
    select: result.relations

tools:
  read_graph: { effect: read }
  search_nodes: { effect: read }
  open_nodes: { effect: read }

  # For a name that exists, the server reports success and stores nothing.
  create_entities:
    effect: write
    summary: Create ${args.entities.map(e, e.name).join(", ")}
    verify:
      - for_each: args.entities
        read: entity(item.name)
        expect: { entityType: "${item.entityType}" }
        require: item.observations.all(o, o in after.observations)
    undo:
      # Deleting an entity also deletes its relations, which somebody else may have added.
      when: changes.all(c, c.before == null) && size(relations_of(changes.map(c, c.item.name))) == 0
      tool: delete_entities
      args: { entityNames: "${changes.map(c, c.item.name)}" }

  add_observations:
    effect: write
    summary: Add observations to ${args.observations.map(o, o.entityName).join(", ")}
    verify:
      - for_each: args.observations
        read: entity(item.entityName)
        require: item.contents.all(o, o in after.observations)
    undo:
      tool: delete_observations
      args:
        deletions: >-
          ${changes.map(c, { "entityName": c.item.entityName,
            "observations": c.after.observations.filter(o, !(o in c.before.observations)) })}

  create_relations:
    effect: write
    summary: Create ${size(args.relations)} relations
    verify:
      - for_each: args.relations
        read: relation(item.from, item.to, item.relationType)
        expect: { relationType: "${item.relationType}" }
    undo: { tool: delete_relations, args: { relations: "${changes.map(c, c.item)}" } }

  delete_entities:
    effect: irreversible
    summary: Delete ${args.entityNames.join(", ")}, with their observations and relations
    verify:
      - for_each: args.entityNames
        read: entity(item)
        gone: true
      - for_each: relations_of(args.entityNames)
        read: relation(item.from, item.to, item.relationType)
        gone: true

  delete_observations:
    effect: irreversible
    summary: Delete observations from ${args.deletions.map(d, d.entityName).join(", ")}
    verify:
      - for_each: args.deletions
        read: entity(item.entityName)
        require: after == null || !item.observations.exists(o, o in after.observations)

  delete_relations:
    effect: irreversible
    summary: Delete ${size(args.relations)} relations
    undo: { tool: create_relations, args: { relations: "${changes.map(c, c.item)}" } }
    verify:
      - for_each: args.relations
        read: relation(item.from, item.to, item.relationType)
        gone: true
