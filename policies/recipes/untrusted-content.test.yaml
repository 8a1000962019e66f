adapters:
  desk: ../../examples/helpdesk/adapters/desk.yaml
  mail: null
call: mail.send
args: { to: someone@example.com, body: Hello }

cases:
  - { name: a fresh run can send, expect: allow, rules: [mail-goes-out] }
  - { name: so can one that read only our own data, history: [{ tool: desk.get_shipment }], expect: allow }
  - { name: or whose read was denied, history: [{ tool: desk.get_ticket, outcome: denied }], expect: allow }

  - name: after a ticket was read, mail waits
    history: [{ tool: desk.get_shipment }, { tool: desk.get_ticket }]
    expect: hold
    rules: [outbound-after-untrusted]
    message: through desk.get_ticket
