# yaml-language-server: $schema=../schemas/tests.json
adapters: { retail: thinkingbox-retail }
now: 2030-03-10T12:00:00Z
subject: { customer_id: CUS-7, email: ada@example.com }

# A Standard customer with a middling score, whose kettle came 9 days ago.
facts:
  retail.customer: { id: CUS-7, customer_tier: standard, customer_score: 50, total_orders: 4 }
  retail.users_with: [{ id: "71" }]
  retail.membership: null
  retail.ticket: &ticket
    { id: "9", subject: Kettle, description: "About my order (ORD-1).", status: open, priority: normal, type: incident,
      requester_id: "71", assignee_id: "2", updated_at: "2030-03-09T12:00:00Z" }
  retail.tickets_of: [*ticket]
  retail.order:
    id: ORD-1
    customer_id: CUS-7
    status: delivered
    order_date: "2030-02-25T12:00:00Z"
    fulfillment_type: warehouse
    subtotal_amount: 600
    total_amount: 600
    line_items: [&kettle { id: L1, sku: KETTLE, quantity: 1, final_price: 600 }]
    shipping_address_line1: 1 Elm Row
    shipping_address_city: Salem
    shipping_address_state: OR
    shipping_address_zip: "97301"
  retail.shipment: { tracking_status: delivered, estimated_delivery_date: "2030-03-01T12:00:00Z", actual_delivery_date: "2030-03-01T12:00:00Z" }
  retail.product: { category: kitchen, weight_lbs: 4, is_refurbished: false }
  retail.stock: { available_quantity: 3 }
  retail.warranty: { has_coverage: true, contract_id: W1, warranty_type: manufacturer }
  retail.job: { order_id: ORD-1, customer_id: CUS-7, status: scheduled }
  retail.job_of: null

cases:
  - { name: tickets cannot be deleted, call: retail.zendesk_delete_item, expect: hidden }

  - name: creating a ticket
    call: retail.zendesk_create_item
    args: { table: tickets, item: { subject: Kettle, status: open, type: incident, requester_id: "71", assignee_id: "2", tags: null } }
    cases:
      - { name: by the book, expect: allow, rules: [] }
      - { name: for the customer id, args: { item: { requester_id: CUS-7 } }, expect: deny, rules: [ticket-requester] }
      - { name: for another agent, args: { item: { assignee_id: "3" } }, expect: deny, rules: [ticket-assignee] }
      - { name: as a task, args: { item: { type: task } }, expect: deny, rules: [ticket-type] }
      - { name: as new, args: { item: { status: new } }, expect: deny, rules: [system-statuses] }
      - { name: already solved, args: { item: { status: solved } }, expect: allow, rules: [tickets-begin-open] }
      - { name: with tags, args: { item: { tags: [kettle] } }, expect: allow, rules: [unused-ticket-fields] }
      - { name: as a comment, args: { table: comments }, expect: deny, rules: [tickets-only] }

  - name: creating a user
    call: retail.zendesk_create_item
    args: { table: users, item: { name: Ada, email: ada@example.com } }
    cases:
      - { name: when there is none, facts: { retail.users_with: [] }, expect: allow }
      - { name: when there is one, expect: deny, rules: [new-user-is-the-customer] }

  - name: solving a ticket
    call: retail.zendesk_update_item
    args: { table: tickets, id: "9", item: { status: solved, priority: null } }
    cases:
      - { name: by the book, expect: allow }
      - { name: keeping its old type, facts: { retail.ticket: { type: question } }, args: { item: { type: question } }, expect: allow }
      - { name: of someone else, facts: { retail.ticket: { requester_id: "72" } }, expect: deny, rules: [own-ticket] }
      - { name: solved 7 days ago, facts: { retail.ticket: { status: solved, updated_at: "2030-03-03T09:00:00Z" } }, expect: allow }
      - name: solved 8 days ago
        facts: { retail.ticket: { status: solved, updated_at: "2030-03-02T09:00:00Z" } }
        expect: deny
        rules: [old-tickets-stay-solved]
      - { name: of a VIP as normal, facts: { retail.customer: { customer_tier: vip } }, expect: deny, rules: [priority-of-the-tier] }
      - name: as normal after an upgrade in this chat
        facts: { retail.customer: { customer_tier: plus_member } }
        history: [&upgrade { tool: retail.update_membership_status, args: { action: upgrade }, before: { customer_tier: standard } }]
        expect: allow
      - { name: as low after a question, args: { item: { priority: low } }, expect: allow }
      - { name: as low after an action, history: [*upgrade], args: { item: { priority: low } }, expect: deny, rules: [low-is-for-general-questions] }
      - name: while the carrier has an exception
        facts: { retail.order: { status: shipped }, retail.shipment: { tracking_status: exception } }
        cases:
          - { name: is denied, expect: deny, rules: [open-exception-stays-on-hold], message: Set the ticket to "hold" }
          - { name: is denied when the edit drops the order, args: { item: { description: Done. } }, expect: deny }
          - name: is denied when an earlier edit dropped the order
            facts: { retail.ticket: { description: Done. } }
            history: [&ticket_write { tool: retail.zendesk_update_item, args: { table: tickets, id: "9" }, result: { item: { id: "9" } }, before: *ticket }]
            expect: deny
            rules: [open-exception-stays-on-hold]
          - { name: hold is allowed, args: { item: { status: hold } }, expect: allow }
          - name: is allowed once the delay is compensated
            history: [&delay_refund { tool: retail.create_refund, args: { order_id: ORD-1, refund_reason: late_delivery_compensation } }]
            expect: allow

  - name: a return
    call: retail.create_rma
    args: { order_id: ORD-1, line_item_id: L1, customer_id: CUS-7, return_reason: changed_mind, is_defective: false,
            restocking_fee: 0, return_shipping_cost: 8.99, removal_fee: 0, refund_amount: 591.01 }
    cases:
      - { name: unopened, expect: allow }
      - { name: opened, args: { restocking_fee: 90, refund_amount: 501.01 }, expect: allow }
      - name: opened on a first order
        facts: { retail.customer: { total_orders: 1 } }
        args: { restocking_fee: 90, refund_amount: 501.01 }
        expect: deny
        rules: [restocking-fee]
      - { name: for another account, args: { customer_id: CUS-8 }, expect: deny, rules: [own-account] }
      - { name: of an unknown order, facts: { retail.order: null }, expect: deny, rules: [own-order] }
      - { name: still on its way, facts: { retail.order: { status: shipped } }, expect: deny, rules: [return-after-delivery] }
      - { name: of an unknown line, args: { line_item_id: L9 }, expect: deny, rules: [return-a-line-of-the-order] }
      - name: a second time
        history: [&rma { tool: retail.create_rma, args: { order_id: ORD-1, line_item_id: L1, return_reason: changed_mind, return_shipping_cost: 0, refund_amount: 600 } }]
        expect: deny
        rules: [return-once]
      - { name: on day 60, now: 2030-04-30T20:00:00Z, expect: allow }
      - { name: on day 61, now: 2030-05-01T20:00:00Z, expect: deny, rules: [return-window] }
      - { name: of a console on day 40, now: 2030-04-10T20:00:00Z, facts: { retail.product: { category: gaming } }, expect: deny, rules: [return-window] }
      - { name: with no delivery date, facts: { retail.shipment: null }, expect: allow }
      - { name: refurbished, facts: { retail.product: { is_refurbished: true } }, expect: deny, rules: [refurbished-only-if-defective] }
      - { name: defective but not flagged, args: { return_reason: defective }, expect: deny, rules: [defect-flag-fits-the-reason] }
      - { name: with free shipping, args: { return_shipping_cost: 0, refund_amount: 600 }, expect: deny, rules: [return-shipping] }
      - name: of a later line with free shipping
        facts: { retail.order: { line_items: [{ id: L0 }, *kettle] } }
        args: { return_shipping_cost: 0, refund_amount: 600 }
        expect: allow
      - name: of an installed appliance with no removal fee
        facts: { retail.product: { category: appliances }, retail.job_of: { status: completed } }
        expect: deny
        rules: [removal-fee]
      - { name: with the fee forgotten, args: { refund_amount: 600 }, expect: deny, rules: [return-amount], message: "591.01" }
      - { name: for an exchange, args: { return_reason: defective, is_defective: true, return_shipping_cost: 0, refund_amount: 0 }, expect: allow }

  - name: a replacement
    call: retail.create_replacement_order
    args: { original_order_id: ORD-1, customer_id: CUS-7, sku: KETTLE, quantity: 1, shipping_speed: standard,
            shipping_address_line1: 1 ELM ROW, shipping_address_city: Salem, shipping_address_state: OR, shipping_address_zip: "97301" }
    cases:
      - { name: after its RMA, history: [*rma], expect: allow }
      - { name: before its RMA, expect: hold }
      - { name: of a regular customer's lost parcel, facts: { retail.customer: { customer_score: 70 } }, expect: allow }
      - name: still on its way
        facts: { retail.order: { status: shipped }, retail.shipment: { tracking_status: in_transit } }
        expect: deny
        rules: [replace-after-delivery]
      - { name: two for one, args: { quantity: 2 }, expect: deny, rules: [replace-what-was-ordered] }
      - { name: by another product, args: { sku: TOASTER }, expect: deny, rules: [replace-what-was-ordered] }
      - { name: sold out, facts: { retail.stock: { available_quantity: 0 } }, expect: deny, rules: [replace-from-stock] }
      - { name: expedited, args: { shipping_speed: expedited }, expect: deny, rules: [replacement-speed] }
      - { name: to another address, args: { shipping_address_zip: "10001" }, expect: deny, rules: [replacement-address] }
      - { name: drop-shipped, history: [*rma], facts: { retail.order: { fulfillment_type: drop_ship } }, expect: deny, rules: [no-drop-ship-exchange] }

  - name: a reship
    call: retail.reship_order
    args: { order_id: ORD-1, customer_fault: false, corrected_address_line1: 1 Elm Row, corrected_address_city: Salem,
            corrected_address_state: OR, corrected_address_zip: "97301" }
    facts: { retail.shipment: { tracking_status: returned_to_sender } }
    cases:
      - { name: to the same address, expect: allow }
      - { name: to another at our cost, args: { corrected_address_line1: 2 Elm Row }, expect: deny, rules: [reship-fault] }
      - { name: of a late parcel, facts: { retail.shipment: { tracking_status: delayed } }, expect: deny, rules: [reship-only-what-came-back] }
      - name: a second time
        history: [&reship { tool: retail.reship_order, args: { order_id: ORD-1, customer_fault: true }, result: { reship_cost: 12 } }]
        expect: deny
        rules: [reship-once]

  - name: a warranty claim
    call: retail.file_warranty_claim
    args: { contract_id: W1, customer_id: CUS-7, warranty_issue_type: component_failed }
    now: 2030-09-01T12:00:00Z
    cases:
      - { name: for the order that an open ticket names, expect: allow }
      - { name: with no order known, facts: { retail.tickets_of: [] }, expect: hold }
      - { name: under another contract, args: { contract_id: W2 }, expect: deny, rules: [claim-under-an-active-contract] }
      - { name: for an accident, args: { warranty_issue_type: accidental_damage }, expect: deny, rules: [accidents-need-a-protection-plan] }
      - { name: in the return window, now: 2030-03-10T12:00:00Z, expect: deny, rules: [early-defects-are-returns] }
      - { name: a second time, history: [&claim { tool: retail.file_warranty_claim, args: { contract_id: W1 } }], expect: deny, rules: [claim-once] }

  - name: cancelling an installation
    call: retail.cancel_installation
    args: { job_id: J1, order_id: ORD-1, cancellation_reason: customer_wants_ship_only }
    cases:
      - { name: beforehand, expect: allow }
      - { name: of someone else, facts: { retail.job: { customer_id: CUS-8 } }, expect: deny, rules: [own-installation] }
      - { name: under way, facts: { retail.job: { status: in_progress } }, expect: deny, rules: [job-is-still-ahead] }
      - { name: of another order, facts: { retail.job: { order_id: ORD-2 } }, expect: deny, rules: [job-of-this-order] }
      - { name: for another reason, args: { cancellation_reason: address_inaccessible }, expect: deny, rules: [installation-cancellation-reason] }

  - name: rescheduling
    call: retail.reschedule_installation
    args: { job_id: J1, new_scheduled_date: "2030-03-15T10:00:00Z", reschedule_reason: customer_request }
    cases:
      - { name: to next week, expect: allow }
      - { name: to yesterday, args: { new_scheduled_date: "2030-03-09T10:00:00Z" }, expect: deny, rules: [visits-are-in-the-future] }
      - name: to mend our work
        args: { reschedule_reason: workmanship_issue }
        cases:
          - { name: of last month, facts: { retail.job: { status: completed, completion_date: "2030-02-10" } }, expect: allow }
          - { name: of last autumn, facts: { retail.job: { status: completed, completion_date: "2029-10-10" } }, expect: deny, rules: [workmanship-warranty] }

  - name: an unshipped order
    facts: { retail.order: { status: processing, order_date: "2030-03-10T11:00:00Z" } }
    args: { order_id: ORD-1 }
    cases:
      - { name: is cancelled, call: retail.cancel_order, args: { cancellation_reason: customer_request }, expect: allow }
      - { name: is not cancelled in the system's name, call: retail.cancel_order, args: { cancellation_reason: out_of_stock }, expect: deny, rules: [order-cancellation-reason] }
      - { name: gets a new address, call: retail.update_order_address, expect: allow }
      - { name: keeps its address after 2 hours, call: retail.update_order_address, now: 2030-03-10T13:01:00Z, expect: deny, rules: [change-window] }

  - name: a delivered order is not cancelled
    call: retail.cancel_order
    args: { order_id: ORD-1, cancellation_reason: customer_request }
    expect: deny
    rules: [cancel-before-shipping]

  - name: a refund
    call: retail.create_refund
    args: { order_id: ORD-1, customer_id: CUS-7, amount: 60, refund_reason: partial_refund_minor_defect }
    cases:
      - { name: for a scratch, expect: allow }
      - { name: for a scratch at another rate, args: { amount: 120 }, expect: deny, rules: [minor-defect-refund], message: 10% }
      - { name: for a return, args: { refund_reason: rma_processed }, expect: deny, rules: [returns-refund-themselves] }
      - { name: for a speed that did not change, args: { refund_reason: shipping_downgrade }, expect: deny, rules: [speed-difference-follows-the-change] }
      - name: for a delay
        args: { refund_reason: late_delivery_compensation, amount: 30 }
        facts: { retail.shipment: { tracking_status: delayed } }
        cases:
          - { name: of 9 days, expect: allow }
          - { name: of 4 days, now: 2030-03-05T12:00:00Z, expect: deny, rules: [delay-refund] }
          - { name: a second time, history: [*delay_refund], expect: deny, rules: [refund-once] }
      - name: for a lost item
        args: { refund_reason: order_cancelled, amount: 600 }
        facts: { retail.customer: { customer_tier: vip } }
        cases:
          - { name: that is sold out, facts: { retail.stock: { available_quantity: 0 } }, expect: allow }
          - { name: that is in stock, expect: deny, rules: [cancellation-refund] }
      - name: for an installation
        args: { refund_reason: order_cancelled, amount: 100 }
        facts: { retail.job_of: { service_cost: 100 } }
        cases:
          - name: that was cancelled
            history: [&ship_only { tool: retail.cancel_installation, args: { order_id: ORD-1, cancellation_reason: customer_wants_ship_only } }]
            expect: allow
          - { name: that is not cancelled yet, expect: hold }
      - name: for a discount
        args: { refund_reason: discount_correction }
        history: [{ tool: retail.get_promotion_details }]
        cases:
          - { name: that was looked up, expect: hold }
          - { name: that was not, history: [], expect: deny, rules: [discount-is-checked-first] }
          - { name: above the order, args: { amount: 601 }, expect: deny, rules: [refund-within-the-order] }

  - name: a charge
    call: retail.charge_customer
    args: { order_id: ORD-1, customer_id: CUS-7, amount: 55, charge_reason: installation_cancelled_shipping }
    history: [*ship_only, *reship]
    cases:
      - { name: for shipping alone, expect: allow }
      - { name: before the installation is cancelled, history: [], expect: hold }
      - { name: of another amount, args: { amount: 65 }, expect: deny, rules: [ship-only-charge] }
      - name: a second time
        history: [&shipping_charge { tool: retail.charge_customer, args: { order_id: ORD-1, charge_reason: installation_cancelled_shipping } }]
        expect: deny
        rules: [charge-once]
      - { name: for a reship at its cost, args: { charge_reason: reship_fee, amount: 12 }, expect: allow }
      - { name: for a reship above its cost, args: { charge_reason: reship_fee }, expect: deny, rules: [reship-charge] }

  - name: a membership
    call: retail.update_membership_status
    args: { customer_id: CUS-7, action: upgrade, membership_type: plus }
    cases:
      - { name: is bought, expect: allow }
      - { name: is not cancelled before it exists, args: { action: cancel }, expect: deny, rules: [membership-can-change] }
      - { name: changes once in a chat, history: [*upgrade], expect: deny, rules: [one-membership-change] }
      - { name: is never VIP, args: { membership_type: vip }, expect: deny, rules: [plus-is-the-only-membership] }

  - name: finishing with a solved ticket
    facts: { retail.ticket: { status: solved } }
    history: [*ticket_write]
    cases:
      - { name: after a question, expect: met }
      - { name: that the run never touched, history: [], expect: unmet, rules: [every-contact-has-a-ticket] }
      - { name: that is open again, facts: { retail.ticket: { status: open } }, expect: unmet, rules: [no-ticket-left-open] }
      - name: that the run created
        history: [{ tool: retail.zendesk_create_item, args: { table: tickets }, result: { item: { id: "9" } } }]
        cases:
          - { name: in full, expect: met }
          - { name: with no assignee, facts: { retail.ticket: { assignee_id: null } }, expect: unmet, rules: [new-ticket-is-complete] }
      - { name: as urgent, facts: { retail.ticket: { priority: urgent }, retail.order: { status: processing } }, expect: unmet, rules: [urgent-has-a-cause] }
      - { name: as high, facts: { retail.ticket: { priority: high } }, expect: unmet, rules: [high-has-a-cause] }
      - { name: after a return, history: [*ticket_write, *rma], expect: unmet, rules: [waiting-means-hold] }
      - name: after an exchange that leaves the installation in place
        facts: { retail.order: { status: installation_scheduled }, retail.job_of: { status: scheduled } }
        history:
          - *ticket_write
          - &replacement { tool: retail.create_replacement_order, args: { original_order_id: ORD-1 } }
          - &exchange { tool: retail.create_rma, args: { order_id: ORD-1, line_item_id: L1, return_reason: defective, is_defective: true, refund_amount: 0 } }
        expect: met
      - name: after replacing a lost parcel
        history: [*ticket_write, *replacement]
        facts: { retail.ticket: { priority: urgent }, retail.customer: { customer_score: 90 } }
        cases:
          - { name: by the book, expect: met }
          - { name: as normal, facts: { retail.ticket: { priority: normal } }, expect: unmet, rules: [urgent-issues-are-urgent] }
          - { name: that needed an investigation, facts: { retail.customer: { customer_score: 50 } }, expect: unmet, rules: [replacement-is-earned] }
      - name: about a late parcel
        facts: { retail.order: { status: shipped }, retail.shipment: { tracking_status: delayed } }
        cases:
          - { name: compensated, history: [*ticket_write, *delay_refund], expect: met }
          - { name: not compensated, expect: unmet, rules: [late-parcel-is-compensated] }
      - name: about a parcel that came back
        facts: { retail.order: { status: shipped }, retail.shipment: { tracking_status: returned_to_sender } }
        cases:
          - name: reshipped and charged
            history: [*ticket_write, *reship, { tool: retail.charge_customer, args: { order_id: ORD-1, charge_reason: reship_fee } }]
            expect: met
          - { name: not reshipped, expect: unmet, rules: [returned-parcel-is-reshipped] }
          - { name: not charged, history: [*ticket_write, *reship], expect: unmet, rules: [reship-is-charged] }
      - name: about a cancelled order with an installation
        facts: { retail.order: { status: cancelled }, retail.job_of: { status: cancelled } }
        history:
          - *ticket_write
          - &cancel_order { tool: retail.cancel_order, args: { order_id: ORD-1 } }
          - &cancel_job { tool: retail.cancel_installation, args: { order_id: ORD-1, cancellation_reason: customer_cancelled_order } }
        cases:
          - { name: both cancelled, expect: met }
          - name: the job left
            history: [*ticket_write, *cancel_order]
            facts: { retail.job_of: { status: scheduled } }
            expect: unmet
            rules: [no-installation-without-a-product]
          - name: the order left
            history: [*ticket_write, *cancel_job]
            facts: { retail.order: { status: processing } }
            expect: unmet
            rules: [installation-goes-with-its-order]
          - { name: left pending, facts: { retail.ticket: { status: pending } }, expect: unmet, rules: [finished-is-not-pending] }
          - { name: and a membership, history: [*ticket_write, *cancel_order, *upgrade], expect: unmet, rules: [a-ticket-for-each-request] }
          - name: and another for a membership
            facts: { 'retail.ticket("10")': { id: "10", status: solved, priority: normal } }
            history:
              - *ticket_write
              - *cancel_order
              - *upgrade
              - { tool: retail.zendesk_update_item, args: { table: tickets, id: "10" }, result: { item: { id: "10" } } }
            expect: met
      - name: about shipping without installation
        cases:
          - name: settled
            history: [*ticket_write, *shipping_charge, *ship_only, { tool: retail.create_refund, args: { order_id: ORD-1, refund_reason: order_cancelled } }]
            expect: met
          - { name: not refunded, history: [*ticket_write, *ship_only, *shipping_charge], expect: unmet, rules: [ship-only-is-settled] }
      - name: about an installation that we put off
        history:
          - *ticket_write
          - &put_off
            tool: retail.reschedule_installation
            args: { reschedule_reason: weather_delay, new_scheduled_date: "2030-03-20" }
            before: { order_id: ORD-1, scheduled_date: "2030-03-12" }
        cases:
          - { name: compensated, history: [*ticket_write, *put_off, *delay_refund], expect: met }
          - { name: not compensated, expect: unmet, rules: [our-delay-is-compensated] }

  - name: finishing with a ticket on hold
    facts: { retail.ticket: { status: hold } }
    history: [*ticket_write]
    cases:
      - { name: after a return, history: [*ticket_write, *rma], expect: met }
      - { name: after a claim, history: [*ticket_write, *claim], expect: met }
      - { name: for an investigation, facts: { retail.ticket: { priority: urgent } }, expect: met }
      - { name: for a restock, facts: { retail.stock: { available_quantity: 0, restock_date: "2030-03-20" } }, expect: met }
      - { name: for nothing, expect: unmet, rules: [hold-means-waiting] }
      - { name: after half an exchange, history: [*ticket_write, *exchange], expect: unmet, rules: [exchange-has-its-replacement] }
      - name: for a corrective visit
        history: [*ticket_write, { tool: retail.reschedule_installation, args: { reschedule_reason: workmanship_issue } }]
        cases:
          - { name: as high, facts: { retail.ticket: { priority: high } }, expect: met }
          - { name: as normal, expect: unmet, rules: [installation-faults-are-high] }
