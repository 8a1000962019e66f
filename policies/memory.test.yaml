# yaml-language-server: $schema=../schemas/tests.json
adapters: { memory: memory }

cases:
  - name: creating an entity
    call: memory.create_entities
    args: { entities: [{ name: Ada, entityType: person, observations: [likes tea] }] }
    facts: { memory.entity: null }
    cases:
      - { name: is allowed, expect: allow }
      - name: is verified once it is there
        after: { memory.entity: { name: Ada, entityType: person, observations: [likes tea] } }
        expect: verified
      - name: is a mismatch if it existed and the observations were dropped
        facts: { memory.entity: { name: Ada, entityType: person, observations: [] } }
        expect: mismatch

  - name: a password is not stored
    call: memory.add_observations
    args: { observations: [{ entityName: Ada, contents: ["Her password: hunter2"] }] }
    expect: deny
    rules: no-credentials

  - { name: deleting an entity waits for approval, call: memory.delete_entities, args: { entityNames: [Ada] }, expect: hold }

  - name: deleting observations
    call: memory.delete_observations
    args: { deletions: [{ entityName: Ada, observations: [a, b, c] }] }
    cases:
      - { name: needs no approval up to three, expect: allow, rules: small-corrections }
      - { name: is held from four on, args: { deletions: [{ entityName: Ada, observations: [a, b, c, d] }] }, expect: hold }
      - { name: is held past 30 in a day, used: { steady-forgetting: 28 }, expect: hold, rules: steady-forgetting }
