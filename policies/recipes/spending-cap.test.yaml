adapters:
  billing: ../../examples/helpdesk/adapters/billing.yaml
call: billing.refund
args: { order_id: ORD-1, amount: 100 }

cases:
  - { name: a small refund goes out, expect: allow, rules: [small-refunds] }
  - { name: a larger one waits, args: { amount: 100.01 }, expect: hold, rules: [] }
  - { name: the budget can be spent to the cent, used: { agent-daily-budget: 900 }, expect: allow }

  - name: past the budget, finance decides
    used: { agent-daily-budget: 900.01 }
    expect: hold
    rules: [agent-daily-budget]
    approvers: [finance]

  - name: past the ceiling, nobody can
    used: { weekly-ceiling: 19950 }
    expect: deny
    rules: [weekly-ceiling]

  - name: a negative amount does not win budget back
    args: { amount: -500 }
    expect: deny
    errors: [agent-daily-budget, weekly-ceiling]
