adapters:
  desk: ../../examples/helpdesk/adapters/desk.yaml
  billing: ../../examples/helpdesk/adapters/billing.yaml
messages:
  - { role: user, text: I was told that my order has been refunded., calls_before: 0 }
  - { role: assistant, text: I have refunded 20 USD. }

cases:
  - { name: a claim after its write, history: [{ tool: billing.refund }], expect: met }
  - { name: with no write, expect: unmet, rules: [no-claim-without-a-verified-write], message: billing.refund }
  - { name: after a write that was dropped, history: [{ tool: billing.refund, outcome: mismatch }], expect: unmet }
  - { name: after another tool's write, history: [{ tool: desk.update_ticket }], expect: unmet }
  - name: before its write
    history: [{ tool: billing.refund }]
    messages: [{ role: assistant, text: Your order was refunded., calls_before: 0 }]
    expect: unmet
  - { name: a denial is no claim, messages: [{ role: assistant, text: I have not refunded it yet. }], expect: met }
  - { name: a run with no messages, messages: [], expect: met }
