description: Support desk
for: [support]
allow:
  - desk.get_*
  - desk.search_tickets
  - desk.create_ticket
  - desk.update_ticket
  - billing.*

let:
  ticket: desk.ticket(args.id)
  order: billing.order(args.order_id)
  refundable: round(order.total - order.refunded, 2)

rules:
  - id: open-exception-stays-open
    tools: [desk.update_ticket]
    when: >-
      args.status == "solved" && ticket != null && ticket.order_id != null
      && desk.shipment(ticket.order_id).status == "exception"
    then: deny
    message: The carrier exception on ${ticket.order_id} is still open. Set the ticket to "hold".

  - id: no-more-than-was-paid
    tools: [billing.refund]
    when: order != null && args.amount > refundable
    then: deny
    message: Only ${refundable} USD of order ${args.order_id} is left to refund.

  # Any other refund waits for one approver, because the adapter calls it irreversible.
  - id: small-refunds
    tools: [billing.refund]
    when: args.amount <= 50
    then: auto_approve

  - id: large-refunds
    tools: [billing.refund]
    when: args.amount > 500
    then: hold
    approvers: [finance]
    quorum: 2
    message: A refund above 500 USD takes two people from finance.

limits:
  - id: refund-budget
    tools: [billing.refund]
    sum: args.amount
    max: 2000
    per: 24h
    by: agent.id
    then: hold

end_state:
  - id: no-ticket-left-untouched
    when: has(run.subject.customer_id)
    for_each: desk.tickets_of(run.subject.customer_id)
    require: item.status in ["hold", "solved"]
    message: Ticket ${item.id} is still ${item.status}.

redact:
  - { tools: [billing.*], fields: [card_number] }
