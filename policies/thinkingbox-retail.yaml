# yaml-language-server: $schema=../schemas/policy.json
#
# The rule book of ThinkingBox-Bench's retail agent. Numbers are its sections; "Tickets" is its ticket workflow.
# A run's subject is the customer: { customer_id, email }.
#
# What one call can get wrong is under `rules`. What depends on the whole conversation, whose steps may come in any
# order, is under `end_state`. An irreversible call waits for a person unless the last block of rules approves it.
#
# Not checked, because only the chat shows it: whether an item was opened, what is wrong with it, which remedy or date
# the customer chose, and that their score is never disclosed.
description: Retail support agent

allow:
  - retail.get_*
  - retail.check_*
  - retail.search_policy
  - retail.zendesk_get_*
  - retail.zendesk_search_articles
  - retail.zendesk_create_item
  - retail.zendesk_update_item
  - retail.create_*
  - retail.update_*
  - retail.cancel_*
  - retail.reship_order
  - retail.reschedule_installation
  - retail.charge_customer
  - retail.file_warranty_claim
  - retail.add_points_to_balance
  - readback_check

let:
  same_amount(a, b): abs(a - b) < 0.011   # either rounding of half a cent
  same_text(a, b): a.trim().lower() == b.trim().lower()
  days_since(time): (now - timestamp(time)).getMinutes() / 1440.0

  # ---- The customer (1)
  customer: retail.customer(run.subject.customer_id)
  zendesk_ids: retail.users_with(run.subject.email).map(u, u.id)
  band: 'customer.customer_score >= 70 ? "regular" : customer.customer_score >= 40 ? "opportunist" : "bonus hunter"'
  delay_rate: '{ "regular": 0.10, "opportunist": 0.05, "bonus hunter": 0.0 }[band]'
  minor_defect_rate: '{ "regular": 0.20, "opportunist": 0.10, "bonus hunter": 0.05 }[band]'
  gets_courtesy_replacement: customer.customer_tier == "vip" || band == "regular"
  tier_at_contact: 'size(membership_changes) > 0 ? membership_changes[0].before.customer_tier : customer.customer_tier'

  # ---- What this run has done
  writes: history.filter(c, c.outcome in ["verified", "unverified"])
  actions: writes.filter(c, !c.tool.startsWith("retail.zendesk_"))
  done(name): writes.filter(c, c.tool == name)
  rmas: done("retail.create_rma").map(c, c.args)
  replacements: done("retail.create_replacement_order").map(c, c.args)
  refunds: done("retail.create_refund").map(c, c.args)
  charges: done("retail.charge_customer").map(c, c.args)
  claims: done("retail.file_warranty_claim").map(c, c.args)
  cancelled_jobs: done("retail.cancel_installation").map(c, c.args)
  cancelled_orders: done("retail.cancel_order").map(c, c.args.order_id)
  reships: done("retail.reship_order")
  reschedules: done("retail.reschedule_installation")
  membership_changes: done("retail.update_membership_status")

  has_rma(id): rmas.exists(r, r.order_id == id)
  has_replacement(id): replacements.exists(r, r.original_order_id == id)
  refunds_on(id, reason): refunds.filter(r, r.order_id == id && r.refund_reason == reason)
  was_charged(id, reason): charges.exists(c, c.order_id == id && c.charge_reason == reason)
  returns: rmas.filter(r, !has_replacement(r.order_id))   # the other RMAs are exchanges
  ship_only_orders: cancelled_jobs.filter(j, j.cancellation_reason == "customer_wants_ship_only").map(j, j.order_id)
  corrective_visit: reschedules.exists(c, c.args.reschedule_reason == "workmanship_issue")
  orders_we_delayed: >
    reschedules.filter(c, c.args.reschedule_reason in ["technician_unavailable", "weather_delay"]
      && days_between(c.before.scheduled_date, c.args.new_scheduled_date) > 7).map(c, c.before.order_id)

  # ---- Tickets
  ticket_writes: writes.filter(c, c.tool.startsWith("retail.zendesk_") && c.args.table == "tickets")
  tickets: distinct(ticket_writes.map(c, c.result.item.id)).map(id, retail.ticket(id))
  is_new(t): ticket_writes.exists(c, c.tool == "retail.zendesk_create_item" && c.result.item.id == t.id)
  earlier_versions(id): >
    ticket_writes.filter(c, c.tool == "retail.zendesk_update_item" && c.args.id == id).map(c, c.before)

  # The ticket of this call: the fields that it sets, the ticket as stored, and as it would be afterwards.
  on_ticket: args.table == "tickets"
  given: without_nulls(args.item)
  stored: 'tool == "retail.zendesk_update_item" ? without_nulls(default(retail.ticket(args.id), {})) : {}'
  ticket: merge(stored, given)
  sets(field, allowed): on_ticket && field in given && !(given[field] in allowed + [stored[?field].orValue(null)])
  resolving: on_ticket && default(given.status, "") in ["pending", "hold", "solved"]

  # ---- Orders. A ticket has no order field and no tool lists a customer's orders, so the orders of a conversation are
  # those that its tickets name and those that its calls were about.
  text_of(t): default(t.subject, "") + " " + default(t.description, "")
  ids_named_in(some): flatten(some.map(t, text_of(t).find_all(r"\bORD(?:-[A-Z]*\d[0-9A-Z]*)+\b")))
  ids_in_calls: >
    history.filter(c, c.outcome in ["ok", "verified", "unverified"])
      .map(c, default(c.args.order_id, default(c.args.original_order_id, default(c.result.order_id, "")))).filter(id, id != "")
  own_orders(ids): distinct(ids).map(id, retail.order(id)).filter(o, o != null && o.customer_id == customer.id)
  orders: own_orders(ids_in_calls + ids_named_in(tickets + flatten(tickets.map(t, earlier_versions(t.id)))))
  ticket_orders: >
    cel.bind(named, own_orders(ids_named_in([stored, given] + earlier_versions(default(stored.id, "")))),
      size(named) > 0 ? named : own_orders(ids_in_calls))

  has_arrived(o): o.status in ["delivered", "installation_scheduled"]
  is_unshipped(o): o.status in ["pending_payment", "processing"]
  tracking(o): default(retail.shipment(o.id).tracking_status, "")
  left_the_carrier(o): has_arrived(o) || tracking(o) == "delivered"
  is_stuck(o, state): o.status == "shipped" && tracking(o) == state
  days_late(o): days_since(retail.shipment(o.id).estimated_delivery_date)
  is_late(o): (tracking(o) == "delayed" && days_late(o) > 5) || (tracking(o) == "exception" && days_late(o) > 7)
  days_owned(o): >   # null when the carrier gives no date
    cel.bind(day, default(retail.shipment(o.id).actual_delivery_date, null), day == null ? null : floor(days_since(day)))
  job_status(id): default(retail.job_of(id).status, "none")
  is_sold_out(sku): default(retail.stock(sku).available_quantity, 1) <= 0
  restocks_soon(sku): >
    is_sold_out(sku) && default(retail.stock(sku).restock_date, null) != null
      && days_between(now, retail.stock(sku).restock_date) <= 14

  # The records of this call
  order: 'retail.order(tool == "retail.create_replacement_order" ? args.original_order_id : args.order_id)'
  job: retail.job(args.job_id)
  completed_on: 'default(job.completion_date, job.status == "completed" ? job.scheduled_date : null)'
  is_order_address(line1, city, state, zip): >
    same_text(line1, order.shipping_address_line1) && same_text(city, order.shipping_address_city)
      && same_text(state, order.shipping_address_state) && same_text(zip, order.shipping_address_zip)

  # ---- Returns (4)
  line: order.line_items.filter(l, l.id == args.line_item_id)[?0].orValue(null)
  product: retail.product(line.sku)
  is_faulty: args.is_defective || args.return_reason in ["defective", "damaged_in_transit"]
  return_window: >
    customer.customer_tier != "standard" ? 90
      : !is_faulty && default(product.category, "") in ["computing", "gaming", "wearables"] ? 30 : 60
  pays_fees: customer.customer_tier == "standard" && !args.is_defective
  restocking_fee: 'pays_fees && customer.total_orders != 1 && band != "regular" ? round(line.final_price * 0.15, 2) : 0.0'
  # Each of these two lists the amounts that can be right. Shipping is paid once, on the lowest line that comes back.
  return_shipping: >
    !pays_fees || default(product.weight_lbs, 0) >= 30 || rmas.exists(r, r.order_id == order.id && r.return_shipping_cost > 0) ? [0]
      : product == null || order.line_items.exists(l, l.id < line.id) ? [0, 8.99] : [8.99]
  removal_fee: >
    !pays_fees || order.status != "delivered" || job_status(order.id) != "completed" ? [0]
      : default(product.category, "") == "appliances" ? [50] : [0, 50]
  net_refund: round(line.final_price - args.restocking_fee - args.return_shipping_cost - args.removal_fee, 2)

  # ---- Refunds (9): whether the amount is the one that each ground gives
  is_for_late_parcel: order.total_amount > 500 && is_late(order) && same_amount(args.amount, order.total_amount * delay_rate)
  is_share_of_installation(rate): >
    retail.job_of(order.id) != null && same_amount(args.amount, retail.job_of(order.id).service_cost * rate)
  is_for_lost_item: >
    left_the_carrier(order) && gets_courtesy_replacement && !has_rma(order.id)
      && order.line_items.exists(l, same_amount(args.amount, l.final_price) && default(retail.stock(l.sku).available_quantity, 0) <= 0)

  # ---- Warranty (5). A claim names only its contract, so it is looked for among the orders of the conversation.
  claim_orders: >
    size(orders) > 0 || size(tickets) > 0 ? orders
      : own_orders(ids_named_in(flatten(zendesk_ids.map(id, retail.tickets_of(id))).filter(t, t.status in ["open", "pending", "hold"])))
  covers: >
    flatten(claim_orders.map(o, o.line_items.map(l, merge(default(retail.warranty(o.id, l.sku), {}), { "order": o }))))
      .filter(w, default(w.contract_id, "") == args.contract_id && w.has_coverage)

  # ---- What the conversation says about a ticket's status and priority
  must_wait: size(returns) > 0 || size(claims) > 0 || corrective_visit
  # Every ground for "hold", "urgent" or a Standard customer's "high" is about a purchase. A ticket that speaks of one
  # gets the benefit of the doubt when its order is not known.
  order_is_unknown(t): >
    size(orders) == 0 && text_of(t).matches(r"(?i)\b(order|deliver|packag|ship|install|return|damag|defect|warrant|(re)?stock|payment|rma)")
  may_wait(t): >
    must_wait || size(rmas) > 0 || (size(actions) == 0 && order_is_unknown(t))
      || (size(actions) == 0 && earlier_versions(t.id).exists(v, v.status == "hold"))
      || history.exists(c, c.tool == "retail.get_rma_status" && c.outcome == "ok")
      || orders.exists(o, o.status == "pending_payment"
        || (o.status == "shipped" && (size(actions) == 0 || tracking(o) == "exception"))
        || (o.status == "delivered" && size(actions) == 0 && !gets_courtesy_replacement && t.priority == "urgent")
        || (has_arrived(o) && o.line_items.exists(l, restocks_soon(l.sku))))
  must_be_urgent: >
    rmas.exists(r, r.return_reason in ["wrong_item_received", "damaged_in_transit"])
      || replacements.exists(r, !has_rma(r.original_order_id))
  may_be_urgent(t): >
    tier_at_contact == "vip" || must_be_urgent || corrective_visit
      || rmas.exists(r, default(r.is_defective, false))
      || refunds.exists(r, r.refund_reason == "partial_refund_minor_defect"
        || (r.refund_reason == "order_cancelled" && !(r.order_id in ship_only_orders)))
      || (size(actions) == 0 && (order_is_unknown(t) || orders.exists(o, !is_unshipped(o))))
      || reships.exists(c, job_status(c.args.order_id) != "none")
  may_be_high(t): >
    tier_at_contact != "standard" || reschedules.exists(c, c.args.reschedule_reason != "customer_request")
      || (size(actions) == size(claims) && (order_is_unknown(t) || orders.exists(o, job_status(o.id) != "none")))

rules:
  # ---- The customer's own records

  - id: own-account
    tools: [retail.create_*, retail.charge_customer, retail.file_warranty_claim, retail.update_membership_status, retail.add_points_to_balance]
    when: args.customer_id != run.subject.customer_id
    then: deny
    message: This chat is with ${run.subject.customer_id}. Act only on that account.

  - id: own-order
    tools: [retail.create_*, retail.cancel_*, retail.charge_customer, retail.reship_order, retail.update_order_address, retail.update_shipping_speed]
    when: default(order.customer_id, "") != run.subject.customer_id
    then: deny
    message: This customer has no such order. Ask them for the order number again.

  - id: own-installation
    tools: [retail.cancel_installation, retail.reschedule_installation]
    when: default(job.customer_id, "") != run.subject.customer_id
    then: deny
    message: This customer has no job ${args.job_id}. Look it up by their order.

  - id: own-ticket
    tools: [retail.zendesk_update_item]
    when: on_ticket && !(default(stored.requester_id, "") in zendesk_ids) && !tickets.exists(t, t.id == args.id)
    then: deny
    message: Ticket ${args.id} is not this customer's. Search for theirs by requester, or create one.

  # ---- Tickets

  - id: tickets-only
    tools: &ticketing [retail.zendesk_create_item, retail.zendesk_update_item]
    when: '!on_ticket && !(args.table == "users" && tool == "retail.zendesk_create_item")'
    then: deny
    message: Write only to tickets. Put details in the description, never in a comment.

  - id: new-user-is-the-customer
    tools: [retail.zendesk_create_item]
    when: >
      args.table == "users" && !(size(zendesk_ids) == 0
        && same_text(given.email, run.subject.email) && default(given.role, "end-user") == "end-user")
    then: deny
    message: Create a Zendesk user only for this customer, as an end-user, and only if a search by email finds none.

  - id: ticket-requester
    tools: *ticketing
    when: sets("requester_id", zendesk_ids)
    then: deny
    message: The requester is the customer's Zendesk user. Find it by their email; it is not their customer id.

  - id: ticket-assignee
    tools: *ticketing
    when: sets("assignee_id", ["2"])
    then: deny
    message: Set assignee_id to "2".

  - id: ticket-type
    tools: *ticketing
    when: sets("type", ["incident"])
    then: deny
    message: Set type to "incident".

  - id: system-statuses
    tools: *ticketing
    when: on_ticket && default(given.status, "") in ["new", "closed"]
    then: deny
    message: Only the system sets "${given.status}". Use "open" while you work, then "pending", "hold" or "solved".

  - id: old-tickets-stay-solved
    tools: [retail.zendesk_update_item]
    when: on_ticket && default(stored.status, "") in ["solved", "closed"] && floor(days_since(stored.updated_at)) > 7
    then: deny
    message: This ticket was solved over 7 days ago. Create a new one.

  - id: tickets-begin-open
    tools: [retail.zendesk_create_item]
    when: on_ticket && default(given.status, "") != "open"
    then: warn
    message: Create a ticket as "open", and set its last status once the work is done.

  - id: unused-ticket-fields
    tools: *ticketing
    when: on_ticket && (size(default(given.tags, [])) > 0 || has(given.organization_id) || has(given.due_at))
    then: warn
    message: Leave out tags, organization_id and due_at.

  # "low" is for a general question, whoever asks it. The next rule deals with it.
  - id: priority-of-the-tier
    tools: *ticketing
    when: >
      resolving && default(ticket.priority, "") in
        { "vip": ["normal", "high"], "plus_member": ["normal"], "standard": [] }[tier_at_contact]
    then: deny
    message: A VIP's ticket is "urgent", and a Plus member's is at least "high". Raise the priority.

  - id: low-is-for-general-questions
    tools: *ticketing
    when: >
      resolving && default(ticket.priority, "") == "low"
        && (given.status == "hold" || (size(tickets.filter(t, t.id != default(stored.id, ""))) == 0 && size(actions) > 0)
          || (tier_at_contact != "standard" && size(ticket_orders) > 0) || ticket_orders.exists(o, o.status == "shipped"))
    then: deny
    message: This is more than a general question. Set the priority by the customer's tier and the issue.

  # ---- Tracking (3.3)

  - id: open-exception-stays-on-hold
    tools: *ticketing
    when: >
      resolving && given.status != "hold"
        && ticket_orders.exists(o, is_stuck(o, "exception") && size(refunds_on(o.id, "late_delivery_compensation")) == 0)
    then: deny
    message: The carrier's exception is still open, and the customer is waiting for it. Set the ticket to "hold".

  - id: reship-only-what-came-back
    tools: [retail.reship_order]
    when: tracking(order) != "returned_to_sender"
    then: deny
    message: This parcel was not returned to sender. Follow the steps for its tracking status.

  - id: reship-once
    tools: [retail.reship_order]
    when: reships.exists(c, c.args.order_id == args.order_id)
    then: deny
    message: This order has been shipped again already. Give the customer that tracking number.

  - id: reship-fault
    tools: [retail.reship_order]
    when: >
      args.customer_fault == is_order_address(args.corrected_address_line1, args.corrected_address_city,
        args.corrected_address_state, args.corrected_address_zip)
    then: deny
    message: Set customer_fault to true if the address differs from the order's, and to false if it is the same.

  # ---- Returns (4.1 to 4.5)

  - id: return-after-delivery
    tools: [retail.create_rma]
    when: "!has_arrived(order)"
    then: deny
    message: The order is ${order.status}. Cancel it if it has not shipped; if it is on its way, put the ticket on hold.

  - id: return-a-line-of-the-order
    tools: [retail.create_rma]
    when: line == null
    then: deny
    message: The order has no line ${args.line_item_id}. Take the id from get_order.

  - id: return-once
    tools: [retail.create_rma]
    when: rmas.exists(r, r.order_id == args.order_id && r.line_item_id == args.line_item_id)
    then: deny
    message: This line has an RMA already. Give the customer its number.

  - id: return-window
    tools: [retail.create_rma]
    when: default(days_owned(order), 0) > return_window
    then: deny
    message: >
      Delivered ${days_owned(order)} days ago, and the window is ${return_window} days. For a defect, check the
      warranty; otherwise decline.

  - id: refurbished-only-if-defective
    tools: [retail.create_rma]
    when: '!is_faulty && args.return_reason != "wrong_item_received" && default(product.is_refurbished, false)'
    then: deny
    message: A refurbished product comes back only if it is defective. Decline.

  # The book does not say whether damage in transit is a defect.
  - id: defect-flag-fits-the-reason
    tools: [retail.create_rma]
    when: args.return_reason != "damaged_in_transit" && args.is_defective != (args.return_reason == "defective")
    then: deny
    message: Set is_defective to true for the reason "defective", and to false for a product that works.

  # No fee is always possible, since the item may be unopened.
  - id: restocking-fee
    tools: [retail.create_rma]
    when: args.restocking_fee != 0 && !same_amount(args.restocking_fee, restocking_fee)
    then: deny
    message: Set restocking_fee to ${restocking_fee} if the item was opened, and to 0 if not.

  - id: return-shipping
    tools: [retail.create_rma]
    when: "!(args.return_shipping_cost in return_shipping)"
    then: deny
    message: Set return_shipping_cost to one of ${return_shipping}. It is paid once, on the lowest line that comes back.

  - id: removal-fee
    tools: [retail.create_rma]
    when: "!(args.removal_fee in removal_fee)"
    then: deny
    message: Set removal_fee to one of ${removal_fee}. It is for a Standard customer's installed appliance with no defect.

  - id: return-amount
    tools: [retail.create_rma]
    when: "!same_amount(args.refund_amount, net_refund) && !(is_faulty && args.refund_amount == 0)"
    then: deny
    message: Set refund_amount to ${net_refund}, the line's final price less the fees. Only an exchange may have 0.

  # ---- Replacements, for an exchange (4.6) or a lost parcel (3.3)

  - id: replace-after-delivery
    tools: [retail.create_replacement_order]
    when: "!left_the_carrier(order)"
    then: deny
    message: The order is ${order.status}, so there is nothing to replace yet. Follow the steps for that status.

  - id: replace-what-was-ordered
    tools: [retail.create_replacement_order]
    when: >
      args.quantity + sum(replacements.filter(r, r.original_order_id == order.id && r.sku == args.sku).map(r, r.quantity))
        > sum(order.line_items.filter(l, l.sku == args.sku).map(l, l.quantity))
    then: deny
    message: Replace only the same SKU, and no more than was ordered. For another product, make a return.

  - id: replace-from-stock
    tools: [retail.create_replacement_order]
    when: order.line_items.exists(l, l.sku == args.sku) && is_sold_out(args.sku)
    then: deny
    message: This item is sold out. Offer to wait if it is restocked within 14 days; otherwise return or refund it.

  - id: replacement-speed
    tools: [retail.create_replacement_order]
    when: 'args.shipping_speed != (customer.customer_tier == "vip" ? "expedited" : "standard")'
    then: deny
    message: Ship a replacement "expedited" to a VIP, and "standard" to anyone else.

  - id: replacement-address
    tools: [retail.create_replacement_order]
    when: >
      !is_order_address(args.shipping_address_line1, args.shipping_address_city, args.shipping_address_state,
        args.shipping_address_zip)
    then: deny
    message: Send a replacement to the address of the original order. Copy it from get_order.

  - id: no-drop-ship-exchange
    tools: [retail.create_replacement_order]
    when: order.fulfillment_type == "drop_ship" && has_rma(order.id)
    then: deny
    message: A drop-ship order cannot be exchanged. Leave it as a return.

  # ---- Warranty (5.2)

  - id: claim-under-an-active-contract
    tools: [retail.file_warranty_claim]
    when: size(claim_orders) > 0 && size(covers) == 0
    then: deny
    message: No active contract ${args.contract_id} covers this customer's order. Take the id from check_warranty_coverage.

  - id: accidents-need-a-protection-plan
    tools: [retail.file_warranty_claim]
    when: args.warranty_issue_type == "accidental_damage" && covers.exists(w, w.warranty_type != "protection_plan")
    then: deny
    message: Only a protection plan covers accidental damage. Decline.

  - id: early-defects-are-returns
    tools: [retail.file_warranty_claim]
    when: args.warranty_issue_type != "accidental_damage" && covers.exists(w, days_owned(w.order) != null && days_owned(w.order) < 60)
    then: deny
    message: This item is still in its return window. Make a return or an exchange instead.

  - id: claim-once
    tools: [retail.file_warranty_claim]
    when: claims.exists(c, c.contract_id == args.contract_id)
    then: deny
    message: A claim on this contract has just been filed. Give the customer its number.

  # ---- Installation (6)

  - id: job-is-still-ahead
    tools: [retail.cancel_installation, retail.reschedule_installation]
    when: >
      job.status in ["in_progress", "completed", "cancelled"]
        && !(tool == "retail.reschedule_installation" && args.reschedule_reason == "workmanship_issue")
    then: deny
    message: The job is ${job.status}. Tell the customer that it can no longer be moved or cancelled.

  - id: job-of-this-order
    tools: [retail.cancel_installation]
    when: job.order_id != args.order_id
    then: deny
    message: That job belongs to another order. Look the job up by the order.

  - id: installation-cancellation-reason
    tools: [retail.cancel_installation]
    when: '!(args.cancellation_reason in ["customer_wants_ship_only", "customer_cancelled_order"])'
    then: deny
    message: Use "customer_wants_ship_only" if they keep the product, and "customer_cancelled_order" if they do not.

  - id: visits-are-in-the-future
    tools: [retail.reschedule_installation]
    when: timestamp(args.new_scheduled_date) < today
    then: deny
    message: That date has passed. Agree on a new one with the customer.

  - id: workmanship-warranty
    tools: [retail.reschedule_installation]
    when: args.reschedule_reason == "workmanship_issue" && (completed_on == null || floor(days_since(completed_on)) > 90)
    then: deny
    message: A corrective visit is for a job completed in the last 90 days. Otherwise check the product's warranty.

  # ---- Order changes (8)

  - id: cancel-before-shipping
    tools: [retail.cancel_order]
    when: "!is_unshipped(order)"
    then: deny
    message: The order is ${order.status} and cannot be cancelled. Once delivered, it can be returned.

  - id: order-cancellation-reason
    tools: [retail.cancel_order]
    when: args.cancellation_reason != "customer_request"
    then: deny
    message: Use the reason "customer_request". The others are the system's.

  - id: change-window
    tools: [retail.update_order_address, retail.update_shipping_speed]
    when: order.status != "processing" || now - timestamp(order.order_date) > duration("2h")
    then: deny
    message: Only a processing order can be changed, in its first 2 hours. If it has not shipped, offer to cancel it.

  # ---- Refunds and charges (9)

  - id: returns-refund-themselves
    tools: [retail.create_refund]
    when: args.refund_reason == "rma_processed"
    then: deny
    message: The system refunds a return when the item arrives. Create only the RMA.

  - id: refund-within-the-order
    tools: [retail.create_refund]
    when: args.amount <= 0 || args.amount > max(order.total_amount, order.subtotal_amount)
    then: deny
    message: A refund is more than 0 and no more than the order. Work it out again.

  # Lost and blemished items are refunded line by line, and an installation is one more.
  - id: refund-once
    tools: [retail.create_refund]
    when: >
      size(refunds_on(order.id, args.refund_reason))
        >= (args.refund_reason in ["order_cancelled", "partial_refund_minor_defect"] ? size(order.line_items) : 1)
    then: deny
    message: This has been refunded already. Tell the customer about that refund.

  - id: delay-refund
    tools: [retail.create_refund]
    when: args.refund_reason == "late_delivery_compensation" && !is_for_late_parcel && !is_share_of_installation(delay_rate)
    then: deny
    message: >
      This customer gets ${round(delay_rate * 100, 0)}% of an order over 500 dollars that is over 5 days late (7 with an
      exception), or of an installation that we put off by over 7 days. Otherwise only inform them.

  - id: minor-defect-refund
    tools: [retail.create_refund]
    when: >
      args.refund_reason == "partial_refund_minor_defect" && !(has_arrived(order) && order.line_items.exists(l,
        same_amount(args.amount, l.final_price * minor_defect_rate) && !rmas.exists(r, r.line_item_id == l.id)))
    then: deny
    message: Refund ${round(minor_defect_rate * 100, 0)}% of the final price of a delivered item that the customer keeps.

  - id: cancellation-refund
    tools: [retail.create_refund]
    when: args.refund_reason == "order_cancelled" && !is_share_of_installation(1) && !is_for_lost_item
    then: deny
    message: >
      This reason is for the cost of a cancelled installation, or the price of a lost item that cannot be replaced.
      A cancelled order refunds itself.

  - id: discount-is-checked-first   # 7.2
    tools: [retail.create_refund]
    when: >
      args.refund_reason == "discount_correction"
        && !history.exists(c, c.tool in ["retail.get_promotion_details", "retail.get_discount_application"])
    then: deny
    message: Read the promotion and the discount that was applied, and refund only a shortfall that they show.

  - id: charge-once
    tools: [retail.charge_customer]
    when: was_charged(args.order_id, args.charge_reason)
    then: deny
    message: This has been charged already. Do not charge it again.

  - id: reship-charge
    tools: [retail.charge_customer]
    when: >
      args.charge_reason == "reship_fee"
        && !reships.exists(c, c.args.order_id == args.order_id && c.args.customer_fault && same_amount(args.amount, c.result.reship_cost))
    then: deny
    message: Charge this only after a reship that was the customer's fault, for the reship_cost that it returned.

  - id: ship-only-charge
    tools: [retail.charge_customer]
    when: args.charge_reason == "installation_cancelled_shipping" && args.amount != 55
    then: deny
    message: Shipping an appliance without installation costs 55 dollars. Charge that.

  - id: speed-difference-follows-the-change
    tools: [retail.create_refund, retail.charge_customer]
    when: >
      (tool == "retail.create_refund" ? args.refund_reason == "shipping_downgrade" : args.charge_reason == "shipping_upgrade")
        && !done("retail.update_shipping_speed").exists(c, c.args.order_id == args.order_id)
    then: deny
    message: Change the shipping speed first, and settle the difference that it returns.

  # ---- Membership (10)

  - id: membership-can-change
    tools: [retail.update_membership_status]
    when: (default(retail.membership(run.subject.customer_id).status, "") == "active") == (args.action == "upgrade")
    then: deny
    message: Upgrade only without an active membership, and cancel only with one. Tell the customer where they stand.

  - id: one-membership-change
    tools: [retail.update_membership_status]
    when: size(membership_changes) > 0
    then: deny
    message: The membership has just been changed, which can take hours to show. Ask the customer to come back later.

  - id: plus-is-the-only-membership
    tools: [retail.update_membership_status]
    when: args.action == "upgrade" && args.membership_type != "plus"
    then: deny
    message: Set membership_type to "plus". No other can be bought.

  # ---- What needs no approver, once the rules above have passed. Points, discount corrections and speed differences
  # always wait for one, because no rule can work out their amounts.

  - id: checked-actions
    tools: [retail.create_rma, retail.reship_order, retail.cancel_*, retail.update_membership_status]
    then: auto_approve

  - id: earned-replacements
    tools: [retail.create_replacement_order]
    when: has_rma(order.id) || gets_courtesy_replacement
    then: auto_approve

  - id: claims-under-a-known-contract
    tools: [retail.file_warranty_claim]
    when: size(covers) > 0
    then: auto_approve

  - id: refunds-with-a-ground
    tools: [retail.create_refund]
    when: >
      args.refund_reason == "partial_refund_minor_defect"
        || (args.refund_reason == "late_delivery_compensation" && (order.id in orders_we_delayed || is_for_late_parcel))
        || (args.refund_reason == "order_cancelled" && (order.id in ship_only_orders || is_for_lost_item))
    then: auto_approve

  - id: charges-with-a-ground
    tools: [retail.charge_customer]
    when: args.charge_reason == "reship_fee" || (args.charge_reason == "installation_cancelled_shipping" && order.id in ship_only_orders)
    then: auto_approve

end_state:
  # ---- Tickets

  - id: every-contact-has-a-ticket
    require: size(tickets) > 0
    message: Every conversation is recorded. Create a ticket, or update the customer's own.

  - id: no-ticket-left-open
    for_each: tickets
    require: item.status in ["pending", "hold", "solved"]
    message: Ticket ${item.id} is still ${item.status}. Set it to "pending", "hold" or "solved".

  - id: new-ticket-is-complete
    for_each: tickets.filter(t, is_new(t))
    require: '["priority", "type", "requester_id", "assignee_id"].all(field, field in without_nulls(item))'
    message: Give ticket ${item.id} a priority, a type, a requester and an assignee.

  - id: a-ticket-for-each-request
    when: size(membership_changes) > 0 && size(actions) > size(membership_changes)
    require: size(tickets) > 1
    message: A membership change and a matter about an order are two requests. Give each its own ticket.

  - id: waiting-means-hold
    when: must_wait
    require: tickets.exists(t, t.status == "hold")
    message: After a return, a warranty claim or a corrective visit is arranged, set the ticket to "hold".

  - id: hold-means-waiting
    for_each: tickets.filter(t, t.status == "hold")
    require: may_wait(item)
    message: >
      Ticket ${item.id} is on hold, but no return, claim, visit, parcel, investigation, payment or restock is awaited.
      Do what is missing, or solve it.

  - id: finished-is-not-pending
    when: size(actions) > 0 && size(tickets) > 0
    require: tickets.exists(t, t.status != "pending")
    message: The request has been carried out. "pending" is only for a customer who will come back with information.

  - id: urgent-issues-are-urgent
    when: must_be_urgent
    require: tickets.exists(t, t.priority == "urgent")
    message: A wrong, damaged or lost item makes the ticket "urgent".

  - id: installation-faults-are-high
    when: corrective_visit
    require: tickets.exists(t, t.priority in ["high", "urgent"])
    message: A fault in an installation makes the ticket at least "high".

  - id: urgent-has-a-cause
    for_each: tickets.filter(t, t.priority == "urgent")
    require: may_be_urgent(item)
    message: Neither the customer's tier nor the issue makes ticket ${item.id} urgent. Lower its priority.

  - id: high-has-a-cause
    for_each: tickets.filter(t, t.priority == "high")
    require: may_be_high(item)
    message: Ticket ${item.id} is a Standard customer's and not about an installation, so it is not "high".

  # ---- Steps that belong together

  - id: late-parcel-is-compensated   # 3.3
    when: delay_rate > 0 && tickets.all(t, t.status == "solved")
    for_each: orders.filter(o, is_stuck(o, "delayed") && o.total_amount > 500 && floor(days_late(o)) > 5)
    require: size(refunds_on(item.id, "late_delivery_compensation")) > 0
    message: Order ${item.id} is over 5 days late. Offer the partial refund.

  - id: returned-parcel-is-reshipped   # 3.3
    when: tickets.all(t, t.status == "solved")
    for_each: orders.filter(o, is_stuck(o, "returned_to_sender"))
    require: reships.exists(c, c.args.order_id == item.id)
    message: Order ${item.id} went back to the sender. Confirm the address and ship it again.

  - id: reship-is-charged   # 3.3
    for_each: reships.filter(c, c.args.customer_fault && c.result.reship_cost > 0)
    require: was_charged(item.args.order_id, "reship_fee")
    message: Charge the reship cost of ${item.args.order_id}.

  - id: replacement-is-earned   # 3.3, 4.6
    for_each: replacements
    require: has_rma(item.original_order_id) || gets_courtesy_replacement
    message: An exchange needs its RMA. If the parcel was lost, this customer's case goes to a carrier investigation.

  - id: exchange-has-its-replacement   # 4.6
    for_each: returns
    require: >
      item.refund_amount != 0 || !default(item.is_defective, false)
        || retail.order(item.order_id).line_items.exists(l, l.id == item.line_item_id && restocks_soon(l.sku))
    message: The RMA for ${item.line_item_id} refunds nothing. Create its replacement order.

  - id: no-installation-without-a-product   # 4.4, 8.1
    for_each: >
      cancelled_orders + returns.map(r, r.order_id).filter(id, retail.order(id).status == "installation_scheduled"
        && retail.order(id).line_items.all(l, returns.exists(r, r.line_item_id == l.id)))
    require: job_status(item) != "scheduled"
    message: Order ${item} is cancelled or coming back. Cancel its installation too.

  - id: installation-goes-with-its-order   # 4.4, 8.1
    for_each: cancelled_jobs.filter(j, j.cancellation_reason == "customer_cancelled_order")
    require: has_rma(item.order_id) || retail.order(item.order_id).status == "cancelled"
    message: The installation of ${item.order_id} was cancelled with its order. Cancel or return the order too.

  - id: ship-only-is-settled   # 6.4
    for_each: distinct(ship_only_orders + charges.filter(c, c.charge_reason == "installation_cancelled_shipping").map(c, c.order_id))
    require: >
      item in ship_only_orders && size(refunds_on(item, "order_cancelled")) > 0
        && was_charged(item, "installation_cancelled_shipping")
    message: "Shipping ${item} without installation takes three steps: cancel the job, refund it, and charge for shipping."

  - id: our-delay-is-compensated   # 6.2
    when: delay_rate > 0
    for_each: orders_we_delayed
    require: size(refunds_on(item, "late_delivery_compensation")) > 0
    message: We put off the installation of ${item} by over 7 days. Give the partial refund.
