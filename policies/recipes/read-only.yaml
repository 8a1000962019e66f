description: Analysts can look at everything and change nothing
for: [analyst]

# Nothing is callable until it is allowed, so this list alone makes an agent read-only.
allow: &reads
  - desk.get_ticket
  - desk.get_shipment
  - desk.search_tickets
  - billing.get_order
  - billing.list_refunds

# Policies add up. This rule keeps an analyst read-only even if another policy allows it a write.
rules:
  - id: reads-only
    tools: ["*"]
    when: { "!": { in: [{ var: tool }, *reads] } }
    then: deny
    message: This agent can only read. Report what should be changed instead.
