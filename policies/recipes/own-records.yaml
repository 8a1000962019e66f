description: An agent touches only the records of the customer whom it is serving
allow: [desk.get_ticket, desk.update_ticket, desk.search_tickets, desk.create_ticket]

let:
  # Whoever opens the run sets this, and the agent cannot change it.
  customer: default(run.subject.customer_id, null)
  ticket: desk.ticket(args.id)

rules:
  - id: needs-a-customer
    tools: [desk.*]
    when: customer == null
    then: deny
    message: This run has no customer, so it cannot use the help desk.

  - id: own-customer-only
    tools: [desk.search_tickets, desk.create_ticket]
    when: customer != null && args.customer_id != customer
    then: deny
    message: Use customer_id "${customer}".

  # One answer for another customer's ticket and for none, so that ids cannot be probed.
  - id: own-tickets-only
    tools: [desk.get_ticket, desk.update_ticket]
    when: customer != null && (ticket == null || ticket.customer_id != customer)
    then: deny
    message: This customer has no ticket ${args.id}. Search their tickets for the right one.
