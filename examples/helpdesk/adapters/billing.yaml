description: Orders and refunds

defaults: { settle: 200ms }

lookups:
  order(id):
    tool: get_order
    args: { order_id: "${id}" }
    select: result.order
  refunds(order):
    tool: list_refunds
    args: { order_id: "${order}" }
    select: result.items

tools:
  get_order: { effect: read }
  list_refunds: { effect: read }

  # It takes no idempotency key, so only a read can tell whether a refund with no reply was paid.
  refund:
    effect: irreversible
    summary: Refund ${args.amount} USD on order ${args.order_id}
    verify:
      - read: refunds(args.order_id)
        adds:
          amount: ${args.amount}
          reason: ${args.reason}
