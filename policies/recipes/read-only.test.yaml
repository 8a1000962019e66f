adapters:
  desk: ../../examples/helpdesk/adapters/desk.yaml
  billing: ../../examples/helpdesk/adapters/billing.yaml
policies: [read-only.yaml, spending-cap.yaml]
agent: { id: reports, roles: [analyst] }

cases:
  - name: a read is allowed
    call: desk.get_ticket
    args: { id: "17" }
    expect: allow

  - name: a write is not even listed
    call: desk.update_ticket
    expect: hidden

  - name: a write that another policy allows is still denied
    call: billing.refund
    args: { order_id: ORD-1, amount: 5 }
    expect: deny
    rules: [reads-only]

  - name: other agents get nothing from this policy
    agent: { id: bot, roles: [support] }
    call: desk.get_ticket
    expect: hidden
