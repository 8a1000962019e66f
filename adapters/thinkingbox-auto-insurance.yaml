# yaml-language-server: $schema=../schemas/adapter.json
description: The car insurer of ThinkingBox-Bench (policies, billing, claims, customers) and its Zendesk

defaults:
  settle: 0s         # a write is stored before it is answered
  extra_args: pass   # the server ignores arguments that it does not know

# The server never sets isError. A failure is a success whose body is {"error": "…"}.
errors:
  - when: has(result.error) && result.error.matches("not found|No .* found")
    class: not_found
  - when: has(result.error) && result.error.matches("Invalid|validation")
    class: invalid_arguments
  - when: has(result.error)
    class: precondition_failed

let:
  fields: without_nulls(args.item)   # Zendesk takes null as "leave it"

  # No tool leads from a driver to a policy. The candidates are the policies that the run has called about, or else
  # those named in the caller's tickets.
  called_about: distinct(history.filter(c, c.outcome in ["ok", "verified"] && has(c.args.policy_id)).map(c, c.args.policy_id))
  candidates: 'size(called_about) > 0 || !has(run.subject.email) ? called_about : policies_named_by(run.subject.email)'

lookups:
  ticket(id): { tool: zendesk_get_item, args: { table: tickets, id: "${id}" }, select: result.item }
  user(id): { tool: zendesk_get_item, args: { table: users, id: "${id}" }, select: result.item }
  tickets_of(requester):
    tool: zendesk_get_items
    args: { table: tickets, $filter: "requester_id eq ${quote(requester)}" }
    select: result.items
  users_with(email):
    tool: zendesk_get_items
    args: { table: users, $filter: "email eq ${quote(email)}" }
    select: result.items
  policies_named_by(email):
    tool: zendesk_get_items
    args: { table: users, $filter: "email eq ${quote(email)}" }
    select: >
      distinct(flatten(flatten(result.items.map(u, tickets_of(u.id)))
        .map(t, (t.subject + " " + default(t.description, "")).find_all(r"\bPOL-\d{10}\b"))))
  customer(id): { tool: crm_get_customer_profile, args: { customer_id: "${id}" } }
  customer_with(email): { tool: crm_get_customer_by_email, args: { email: "${email}" } }
  policy(id): { tool: policy_get_policy_details, args: { policy_id: "${id}" } }
  drivers(policy_id): { tool: policy_get_policy_drivers, args: { policy_id: "${policy_id}" }, select: result.drivers }
  vehicles(policy_id): { tool: policy_get_policy_vehicles, args: { policy_id: "${policy_id}" }, select: result.vehicles }
  vehicle(id): { tool: policy_get_vehicle_details, args: { vehicle_id: "${id}" } }
  vin(code): { tool: lookup_validate_vin, args: { vin: "${code}" } }
  account(policy_id): { tool: billing_get_account_details, args: { policy_id: "${policy_id}" } }
  arrangements(policy_id):
    tool: billing_get_arrangement_history
    args: { policy_id: "${policy_id}" }
    select: result.arrangements_12_months
  claims(policy_id): { tool: claims_get_policy_claims, args: { policy_id: "${policy_id}" }, select: result.claims }
  has_major_claim(policy_id):
    tool: claims_check_open_major_claims
    args: { policy_id: "${policy_id}" }
    select: result.has_major_claim
  vehicle_has_open_claim(id): { tool: claims_get_vehicle_claims, args: { vehicle_id: "${id}" }, select: result.has_open_claims }
  driver_has_open_claim(id): { tool: claims_get_driver_claims, args: { driver_id: "${id}" }, select: result.has_open_claims }

tools:
  zendesk_get_item: { effect: read }
  zendesk_get_items: { effect: read }
  zendesk_get_tables: { effect: read }
  zendesk_search_articles: { effect: read }
  knowledge_base_search_policy: { effect: read }
  policy_get_policy_details: { effect: read }
  policy_get_policy_drivers: { effect: read }
  policy_get_policy_vehicles: { effect: read }
  policy_get_vehicle_details: { effect: read }
  billing_get_account_details: { effect: read }
  billing_get_arrangement_history: { effect: read }
  claims_check_open_major_claims: { effect: read }
  claims_get_driver_claims: { effect: read }
  claims_get_policy_claims: { effect: read }
  claims_get_vehicle_claims: { effect: read }
  crm_get_customer_by_email: { effect: read }
  crm_get_customer_profile: { effect: read }
  crm_verify_identity: { effect: read }
  lookup_validate_vin: { effect: read }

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

  # ---- Policies

  policy_add_driver:   # the licence, the relationship and the two flags cannot be read back
    effect: write
    verify:
      - read: drivers(args.policy_id)
        adds:
          name: ${args.name}
          date_of_birth: ${args.date_of_birth}
          status: ${args.status}
          effective_date: ${args.effective_date}

  policy_update_driver_status:   # unverified if no candidate lists the driver
    effect: write
    idempotent: true
    lock: args.driver_id
    verify:
      - for_each: candidates.filter(p, default(drivers(p), []).exists(d, d.id == args.driver_id))
        read: drivers(item).filter(d, d.id == args.driver_id)[0]
        expect: { status: "${args.new_status}" }
        may_change: [effective_date]

  policy_add_vehicle:
    effect: write
    verify:
      - read: vehicles(args.policy_id)
        adds:
          vin: ${args.vin}
          year: ${args.year}
          make: ${args.make}
          model: ${args.model}
          status: Active
          effective_date: ${args.effective_date}

  policy_update_vehicle_status:
    effect: write
    idempotent: true
    verify:
      - read: vehicle(args.vehicle_id)
        expect: { status: "${args.new_status}" }
        may_change: [effective_date]

  policy_schedule_cancellation:
    effect: irreversible
    summary: Cancel ${args.policy_id} on ${args.cancellation_date}
    verify:
      - read: policy(args.policy_id)
        expect:
          status: Pending Cancellation
          cancellation_date: ${args.cancellation_date}
          cancellation_reason: ${args.cancellation_reason}
        may_change: []

  policy_reinstate_policy:
    effect: write
    verify:
      - read: policy(args.policy_id)
        expect: { status: Active, lapse_flag: "${args.lapse_flag}" }
        may_change: [cancellation_date, cancellation_reason, lapse_start, lapse_end]

  policy_generate_document_link:
    effect: irreversible
    summary: Share the ${args.document_type} of ${args.policy_id}
    lock: args.policy_id
    verify: none   # no tool reads a link back

  # ---- Billing

  billing_grant_extension:
    effect: write
    verify:
      - read: account(args.policy_id)
        expect: { current_due_date: "${args.new_due_date}", arrangement_type: Extension }
        may_change: []
      - read: arrangements(args.policy_id)
        require: after == before + 1

  billing_create_installment_plan:   # the count and the amount cannot be read back
    effect: write
    verify:
      - read: account(args.policy_id)
        expect: { arrangement_type: Installment Plan }
      - read: arrangements(args.policy_id)
        require: after == before + 1

  billing_reset_account_status:
    effect: irreversible
    summary: Clear the past-due balance of ${args.policy_id}
    verify:
      - read: account(args.policy_id)
        expect: { status: Current, past_due_amount: 0 }

  # ---- Claims

  claims_create_fnol:
    effect: irreversible
    summary: Open a claim on ${args.policy_id} (${args.claim_type}, ${args.severity})
    verify:
      - read: claims(args.policy_id)
        key: claim_id
        adds:
          date_of_loss: ${args.date_of_loss}
          claim_type: ${args.claim_type}
          severity: ${args.severity}
