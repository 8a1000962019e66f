allow: [bank.*]
rules:
  - { id: last, tools: [bank.refund, bank.charge], then: defer }
  - { id: small, tools: [bank.refund], when: args.amount <= 100, then: auto_approve }
  - { id: large-undo, tools: [bank.add_credit], when: args.amount < -180, then: hold }
