# yaml-language-server: $schema=../schemas/adapter.json
description: The retailer of ThinkingBox-Bench (orders, returns, installation, membership) and its Zendesk

defaults:
  settle: 0s         # a write is stored before it is answered
  extra_args: pass   # the server ignores arguments that it does not know

# The server never sets isError. A failure is a success whose body is {"error": "…"}.
errors:
  - when: has(result.error) && result.error.matches("not found|No [a-z ]+ found")
    class: not_found
  - when: has(result.error)
    class: precondition_failed

let:
  fields: without_nulls(args.item)   # Zendesk takes null as "leave it"

lookups:
  customer(id): { tool: get_customer_profile, args: { customer_id: "${id}" } }
  membership(customer): { tool: get_membership_details, args: { customer_id: "${customer}" } }
  order(id): { tool: get_order, args: { order_id: "${id}" } }
  shipment(order): { tool: get_shipment_tracking, args: { order_id: "${order}" } }
  job(id): { tool: get_installation_job, args: { job_id: "${id}" } }
  job_of(order): { tool: get_installation_job, args: { order_id: "${order}" } }
  rma(id): { tool: get_rma_status, args: { rma_id: "${id}" } }
  product(sku): { tool: get_product_details, args: { sku: "${sku}" } }
  stock(sku): { tool: check_inventory, args: { sku: "${sku}" } }
  warranty(order, sku): { tool: check_warranty_coverage, args: { order_id: "${order}", sku: "${sku}" } }
  ticket(id): { tool: zendesk_get_item, args: { table: tickets, id: "${id}" }, select: result.item }
  tickets_of(user):
    tool: zendesk_get_items
    args: { table: tickets, $filter: "requester_id eq ${quote(user)}" }
    select: result.items
  users_with(email):
    tool: zendesk_get_items
    args: { table: users, $filter: "email eq ${quote(email)}" }
    select: result.items

tools:
  get_order: { effect: read }
  get_shipment_tracking: { effect: read }
  get_payment_status: { effect: read }
  get_installation_job: { effect: read }
  get_rma_status: { effect: read }
  get_discount_application: { effect: read }
  get_promotion_details: { effect: read }
  get_customer_profile: { effect: read }
  get_membership_details: { effect: read }
  get_product_details: { effect: read }
  check_inventory: { effect: read }
  check_warranty_coverage: { effect: read }
  search_policy: { effect: read }
  zendesk_get_item: { effect: read }
  zendesk_get_items: { effect: read }
  zendesk_get_tables: { effect: read }
  zendesk_search_articles: { effect: read }

  # ---- Zendesk

  zendesk_create_item:
    effect: write
    verify:
      - when: args.table == "tickets" && has(fields.requester_id)
        read: tickets_of(fields.requester_id)
        adds: ${fields}
      - when: args.table == "tickets" && !has(fields.requester_id)
        read: ticket(result.item.id)
        expect: ${fields}
      - when: args.table == "users"
        read: users_with(fields.email)
        adds: ${fields}

  zendesk_update_item:
    effect: write
    idempotent: true
    verify:
      - when: args.table == "tickets"
        read: ticket(args.id)
        expect: ${fields}
        may_change: [updated_at, tags]   # an update without tags empties them

  # ---- Orders

  cancel_order:
    effect: irreversible
    summary: Cancel order ${args.order_id}
    verify:
      - { read: order(args.order_id), expect: { status: cancelled } }

  update_order_address:
    effect: write
    idempotent: true
    verify:
      - read: order(args.order_id)
        expect:
          shipping_address_line1: ${args.new_address_line1}
          shipping_address_city: ${args.new_address_city}
          shipping_address_state: ${args.new_address_state}
          shipping_address_zip: ${args.new_address_zip}

  update_shipping_speed:
    effect: write
    verify:
      - { read: order(args.order_id), expect: { shipping_speed: "${args.new_shipping_speed}" } }

  # No tool shows the new shipment, so a reship to the same address stays unverified.
  reship_order:
    effect: irreversible
    summary: Ship ${args.order_id} again, to ${args.corrected_address_line1}, ${args.corrected_address_city}
    verify:
      - read: order(args.order_id)
        expect:
          shipping_address_line1: ${args.corrected_address_line1}
          shipping_address_city: ${args.corrected_address_city}
          shipping_address_state: ${args.corrected_address_state}
          shipping_address_zip: ${args.corrected_address_zip}

  create_replacement_order:
    effect: irreversible
    summary: Send ${args.quantity} × ${args.sku} free of charge, for ${args.original_order_id}
    lock: args.original_order_id
    verify:
      - read: order(result.replacement_order_id)
        expect:
          customer_id: ${args.customer_id}
          total_amount: 0
          line_items: [{ sku: "${args.sku}", quantity: "${args.quantity}" }]
          shipping_speed: ${args.shipping_speed}
          shipping_address_line1: ${args.shipping_address_line1}
          shipping_address_city: ${args.shipping_address_city}
          shipping_address_state: ${args.shipping_address_state}
          shipping_address_zip: ${args.shipping_address_zip}

  create_rma:
    effect: irreversible
    summary: Take back ${args.line_item_id} of ${args.order_id} for ${args.refund_amount} dollars
    lock: args.order_id
    verify:
      - read: rma(result.rma_id)
        expect:
          order_id: ${args.order_id}
          line_item_id: ${args.line_item_id}
          customer_id: ${args.customer_id}
          return_reason: ${args.return_reason}
          refund_amount: ${args.refund_amount}
          restocking_fee: ${args.restocking_fee}
          return_shipping_cost: ${args.return_shipping_cost}
          removal_fee: ${args.removal_fee}

  # ---- Installation and membership

  cancel_installation:
    effect: irreversible
    summary: Cancel the installation of ${args.order_id}
    verify:
      - { read: job(args.job_id), expect: { status: cancelled } }

  reschedule_installation:
    effect: write
    verify:
      - { read: job(args.job_id), expect: { scheduled_date: "${args.new_scheduled_date}" } }

  update_membership_status:
    effect: irreversible
    summary: "Plus membership of ${args.customer_id}: ${args.action}"
    verify:
      - read: customer(args.customer_id)
        may_change: [customer_tier]
      - read: membership(args.customer_id)
        require: (default(after.status, "") == "active") == (args.action == "upgrade")

  add_points_to_balance:
    effect: irreversible
    summary: Give ${args.customer_id} ${args.points_to_add} points
    verify:
      - read: membership(args.customer_id)
        require: after.points_balance == before.points_balance + args.points_to_add

  # ---- No tool reads a refund, a charge or a warranty claim back.

  create_refund:
    effect: irreversible
    summary: Refund ${args.amount} dollars on ${args.order_id} (${args.refund_reason})
    lock: args.order_id
    verify: none

  charge_customer:
    effect: irreversible
    summary: Charge ${args.amount} dollars on ${args.order_id} (${args.charge_reason})
    lock: args.order_id
    verify: none

  file_warranty_claim:
    effect: irreversible
    summary: Claim on warranty ${args.contract_id} (${args.warranty_issue_type})
    lock: args.contract_id
    verify: none
