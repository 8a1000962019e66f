description: Small refunds go out on their own, within a daily budget
allow: [billing.refund]

rules:
  # The adapter calls a refund irreversible, so a larger one waits for a person.
  - id: small-refunds
    tools: [billing.refund]
    when: args.amount <= 100
    then: auto_approve

limits:
  # Many small refunds must not add up to a large one that nobody saw.
  - id: agent-daily-budget
    tools: [billing.refund]
    sum: args.amount
    max: 1000
    per: 24h
    by: agent.id
    then: hold
    approvers: [finance]
    message: ${agent.id} would pass 1,000 USD of refunds in 24 hours.

  # With no `by`, all agents share it, and no approval lifts a denial.
  - id: weekly-ceiling
    tools: [billing.refund]
    sum: args.amount
    max: 20000
    per: 7d
    then: deny
    message: This week's refund budget is spent. Tell the customer that finance will follow up.
