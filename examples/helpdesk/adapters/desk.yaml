description: Help desk tickets and shipments

# This backend has no replica that could lag, so a short wait is enough.
defaults: { settle: 200ms }

lookups:
  ticket(id):
    tool: get_ticket
    args: { id: "${id}" }
    select: result.ticket
  tickets_of(customer):
    tool: search_tickets
    args: { customer_id: "${customer}" }
    select: result.items
  shipment(order):
    tool: get_shipment
    args: { order_id: "${order}" }
    select: result.shipment

tools:
  get_ticket: { effect: read }
  search_tickets: { effect: read }
  get_shipment: { effect: read }

  update_ticket:
    effect: write
    idempotent: true
    verify:
      - read: ticket(args.id)
        expect:
          status: ${args.status}
          priority: ${args.priority}
        may_change: [updated_at]
    recheck: [1m, 1h]
    undo:
      tool: update_ticket
      args: { id: "${args.id}", status: "${before.status}", priority: "${before.priority}" }

  create_ticket:
    effect: write
    verify:
      - read: tickets_of(args.customer_id)
        adds:
          subject: ${args.subject}
          order_id: ${args.order_id}
    undo: { tool: delete_ticket, args: { id: "${added.id}" } }

  delete_ticket:
    effect: irreversible
    summary: Delete ticket ${args.id}
    verify:
      - { read: ticket(args.id), gone: true }
