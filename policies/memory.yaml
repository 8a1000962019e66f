# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named memory. Copy it, and make it yours.

allow: [memory.*]

let:
  is_credential(text): text.matches("(?i)-----BEGIN [A-Z ]*PRIVATE KEY|\\b(password|api[ _-]?key|token)\\s*[:=]\\s*\\S")
  observations: >
    tool == "memory.create_entities" ? flatten(args.entities.map(e, e.observations))
    : flatten(args.observations.map(o, o.contents))

rules:
  - id: no-credentials
    tools: [memory.create_entities, memory.add_observations]
    when: observations.exists(o, is_credential(o))
    then: deny
    message: Do not store passwords, keys or tokens in memory. Leave that observation out.

  # Every other deletion waits for a person.
  - id: small-corrections
    tools: [memory.delete_observations]
    when: sum(args.deletions.map(d, size(d.observations))) <= 3
    then: auto_approve

limits:
  - id: steady-forgetting
    tools: [memory.delete_observations]
    sum: sum(args.deletions.map(d, size(d.observations)))
    max: 30
    per: 24h
    by: agent.id
    then: hold
