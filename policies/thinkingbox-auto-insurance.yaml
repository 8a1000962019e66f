# yaml-language-server: $schema=../schemas/policy.json
#
# The rule book of ThinkingBox-Bench's car insurance agent. Numbers are its sections.
# A run's subject is the caller: { email, customer_id }. A listed driver or a third party may have no customer_id.
#
# What one call can get wrong is under `rules`. What depends on the whole conversation, whose steps may come in any
# order, is under `end_state`. An irreversible call waits for a person unless a rule approves it.
#
# Not checked, because only the chat shows it: the identity questions (2.1), a driver's violations and DUIs (4.4, 8.1.5),
# a vehicle's title, use and purchase date (7.1), what happened in a loss, and the words that call for escalation (5.6.6).
description: Car insurance support agent

allow:
  - insurance.zendesk_get_*
  - insurance.zendesk_search_articles
  - insurance.zendesk_create_item
  - insurance.zendesk_update_item
  - insurance.knowledge_base_search_policy
  - insurance.crm_*
  - insurance.policy_*
  - insurance.billing_*
  - insurance.claims_*
  - insurance.lookup_validate_vin
  - readback_check

let:
  days_ago(day): days_between(day, today)

  # ---- What this run has done
  writes: history.filter(c, c.outcome in ["verified", "unverified"])
  actions: writes.filter(c, !c.tool.startsWith("insurance.zendesk_"))
  requests: actions.filter(c, c.tool != "insurance.billing_reset_account_status")   # that one only tidies up after another

  # ---- Tickets (5)
  ticket_writes: writes.filter(c, c.tool.startsWith("insurance.zendesk_") && c.args.table == "tickets")
  tickets: distinct(ticket_writes.map(c, c.result.item.id)).map(id, insurance.ticket(id))
  as_found(t): >   # before this run touched it; empty if the run created it
    cel.bind(first, ticket_writes.filter(c, c.result.item.id == t.id)[0],
      first.tool == "insurance.zendesk_create_item" ? {} : first.before)
  is_new(t): size(as_found(t)) == 0
  run_set(t, field): default(t[field], "") != default(as_found(t)[field], "")
  text_of(t): default(t.subject, "") + " " + default(t.description, "")

  # The ticket of this call: the fields that it sets, the ticket as stored, and as it would be afterwards.
  on_ticket: args.table == "tickets"
  given: without_nulls(args.item)
  stored: 'tool == "insurance.zendesk_update_item" ? without_nulls(default(insurance.ticket(args.id), {})) : {}'
  ticket: merge(stored, given)
  will_be(field): default(ticket[field], "")
  sets(field, allowed): on_ticket && field in given && !(given[field] in allowed + [default(stored[field], null)])
  resolving: on_ticket && default(given.status, "") in ["pending", "hold", "solved"]

  # ---- The policies of the conversation. A ticket has no policy field and no tool lists a customer's policies, so they
  # are those that its calls were about, or else those that its tickets name.
  called_about: >
    history.filter(c, c.outcome in ["ok", "verified", "unverified"])
      .map(c, default(c.args.policy_id, default(c.result.policy_id, ""))).filter(id, id != "")
  named_in(some): flatten(some.map(t, text_of(t).find_all(r"\bPOL-\d{10}\b")))
  existing(ids): distinct(ids).map(id, insurance.policy(id)).filter(p, p != null)
  policies: 'existing(size(called_about) > 0 ? called_about : named_in(tickets))'

  # ---- The caller, and who they are to a policy (2.4)
  caller_id: default(run.subject.customer_id, "none")
  zendesk_users: insurance.users_with(run.subject.email)
  short_name(name): cel.bind(parts, name.lower().trim().split(" "), parts[0] + " " + parts[size(parts) - 1])
  caller_rows(p): >
    insurance.drivers(p.policy_id)
      .filter(d, d.status != "Removed" && zendesk_users.exists(u, short_name(u.name) == short_name(d.name)))
  holders(p): '[p.customer_id, default(p.named_insured_id, ""), default(p.co_insured_id, "")]'
  roles_on(p): >
    caller_id == default(p.co_insured_id, "") ? ["Co-Insured"]
      : caller_rows(p).exists(d, d.is_co_insured) ? ["Co-Insured"]
      : caller_id == default(p.named_insured_id, "") || caller_rows(p).exists(d, d.is_named_insured) ? ["Named Insured"]
      : caller_id == p.customer_id ? ["Named Insured", "Co-Insured"]
      : size(caller_rows(p)) > 0 ? ["Listed Driver"]
      : ["Third-Party Claimant", "Repair Provider"]
  is_insured(p): caller_id in holders(p) || caller_rows(p).exists(d, d.is_named_insured || d.is_co_insured)
  is_on(p): is_insured(p) || size(caller_rows(p)) > 0

  # A caller may act on their own tickets, and on those of the holders of a policy that they are on.
  is_household(user_id, about): >
    zendesk_users.exists(u, u.id == user_id)
      || existing(called_about + named_in(about)).exists(p, is_on(p) && insurance.user(user_id) != null
        && default(insurance.customer_with(insurance.user(user_id).email).customer_id, "none") in holders(p))

  # ---- The records of this call. `policy` is null for a driver whom no known policy lists.
  vehicle: insurance.vehicle(args.vehicle_id)
  lists_driver(p): insurance.drivers(p.policy_id).exists(d, d.id == args.driver_id)
  driver_policies: >
    (size(policies) > 0 ? policies : existing(insurance.policies_named_by(run.subject.email))).filter(p, lists_driver(p))
  policy: >
    tool == "insurance.policy_update_driver_status" ? driver_policies[?0].orValue(null)
      : tool == "insurance.policy_update_vehicle_status" ? (vehicle == null ? null : insurance.policy(vehicle.policy_id))
      : insurance.policy(args.policy_id)
  driver: insurance.drivers(policy.policy_id).filter(d, d.id == args.driver_id)[0]
  account: insurance.account(args.policy_id)
  holder: default(insurance.customer(policy.customer_id), insurance.customer(caller_id))
  strict_state: policy.state in ["CA", "NY"]   # 3: no backdating, no exclusions, a day's notice
  has_ended: policy.status in ["Cancelled for Non-Payment", "Lapsed"]

  # ---- Tiers (4)
  arrangement_limit: '{ "Standard": 1, "Preferred": 2, "Premium": 3 }[holder.tier]'
  reinstatement_days: '{ "Standard": 15, "Preferred": 30, "Premium": 45 }[holder.tier]'

  # ---- Claims (6)
  loss_is(kind): args.claim_type.contains(kind)
  injury: args.has_bodily_injury == true
  needs_police_report: injury || loss_is("Theft") || loss_is("Vandalism") || loss_is("Hit and Run")
  recent_claims: size(insurance.claims(args.policy_id).filter(c, days_ago(c.date_of_loss) <= 730))
  suspect_theft: >
    loss_is("Theft") && args.vehicle_id != null
      && (now.getFullYear() - vehicle.year >= 15 || days_ago(vehicle.date_added_to_policy) <= 30)
  siu_is_due: is_on(policy) && (holder.fraud_flag || recent_claims >= 3 || suspect_theft)
  # The book leaves open whether the new claim is one of the three, and whose profile counts.
  siu_may_be_due: >
    holder.fraud_flag || recent_claims >= 2 || suspect_theft || (loss_is("Theft") && args.vehicle_id == null)
      || (caller_id != "none" && default(insurance.customer(caller_id).fraud_flag, false))
  flags_siu(a): default(a.siu_flag, "None") != "None"

  # ---- Vehicles (7.1)
  car: (args.make + " " + args.model).lower().trim()
  is_excluded_car: car.matches("^(ferrari|lamborghini|mclaren|bugatti)|viper|challenger .*(hellcat|demon)|corvette .*(z06|zr1)|gt500")
  is_luxury_car: car.matches(r"^(porsche|maserati)|^bmw m[3458]\b|^mercedes.*amg|^audi rs ?[3567]|model s plaid|f-type|rover range rover$")
  is_sports_car: car.matches(r"corvette|mustang gt|camaro (ss|zl1)|challenger .*(r/t|scat)|^nissan (\d{3})?z\b|supra|mx-5|miata|wrx sti")
  may_hide_its_trim: car.matches("^(bmw|mercedes|audi)|model s|range rover|mustang|camaro|challenger|wrx")
  underwriting_is_due: policy.at_fault_claims_3_years >= 2 || (holder.tier == "Standard" && (is_luxury_car || is_sports_car))

  # ---- Billing (9). An account holds dollars or cents, with nothing to say which.
  installments: 'account.past_due_amount <= 2 * account.monthly_payment ? 2 : 3'
  is_even_share: '[1, 100].exists(unit, abs(args.installment_amount - unit * account.past_due_amount / args.installment_count) <= unit)'

  # ---- What a request asks of its ticket (5.3 to 5.6). `c` is the call that carried it out.
  category_of(c): >
    c.tool.startsWith("insurance.billing_") ? "Billing & Payments"
      : c.tool == "insurance.claims_create_fnol" ? "Claims"
      : c.tool == "insurance.policy_generate_document_link" ? "Documents" : "Policy Servicing"
  type_of(c): 'category_of(c) == "Claims" ? "incident" : "task"'
  date_of(c): default(c.args.effective_date, default(c.args.cancellation_date, ""))
  review_of(c): 'default(c.args.uw_pending, false) ? "Underwriting" : flags_siu(c.args) ? "SIU" : ""'
  claim_action_of(c): '"FNOL – " + (c.args.claim_type.endsWith("Glass Only") ? "Glass Only" : c.args.claim_type.split(" – ")[0])'
  awaits_report(c): default(c.args.police_report_required, false) && default(c.args.police_report_number, "") == ""
  awaits_form(c): default(c.args.exclusion_form_required, false) || default(c.args.new_status, "") == "Excluded"
  # Without a police report, 5.3 says "pending" and the help centre says "on hold".
  statuses_of(c): >
    awaits_report(c) || (awaits_form(c) && review_of(c) != "") ? ["pending", "hold"]
      : awaits_form(c) ? ["pending"] : review_of(c) != "" ? ["hold"] : ["solved"]
  tickets_for(c): tickets.filter(t, t.request_category == category_of(c) && t.outcome_summary != "Declined")
  documented: requests.filter(c, size(tickets_for(c)) > 0)
  filed_claims: documented.filter(c, category_of(c) == "Claims")
  requests_in(category): requests.filter(c, category_of(c) == category)
  is_escalated(t): >
    default(t.escalation_level, "Standard") != "Standard" || t.internal_review_type in ["Supervisor", "Billing", "Claims Adjuster"]

rules:
  # ---- Authority (2.5)

  - id: record-exists
    tools: [insurance.policy_add_*, insurance.policy_update_vehicle_status, insurance.policy_schedule_cancellation,
            insurance.policy_reinstate_policy, insurance.policy_generate_document_link, insurance.claims_create_fnol,
            insurance.billing_grant_extension, insurance.billing_create_installment_plan, insurance.billing_reset_account_status]
    when: policy == null
    then: deny
    message: There is no such policy or vehicle. Ask the caller for the policy number again.

  - id: insured-only
    tools: [insurance.policy_add_*, insurance.policy_update_*, insurance.policy_schedule_cancellation, insurance.policy_reinstate_policy,
            insurance.billing_grant_extension, insurance.billing_create_installment_plan, insurance.billing_reset_account_status]
    when: policy != null && !is_insured(policy)
    then: deny
    message: Only the named insured or the co-insured may ask for this. Decline, and say who must get in touch.

  # ---- Tickets (5)

  - id: tickets-only
    tools: &ticketing [insurance.zendesk_create_item, insurance.zendesk_update_item]
    when: '!on_ticket && !(args.table == "users" && tool == "insurance.zendesk_create_item")'
    then: deny
    message: Write only to tickets. Put details in the description, never in a comment.

  - id: new-user-is-the-caller
    tools: [insurance.zendesk_create_item]
    when: >
      args.table == "users" && !(size(zendesk_users) == 0
        && given.email.lowerAscii() == run.subject.email.lowerAscii() && default(given.role, "end-user") == "end-user")
    then: deny
    message: Create a Zendesk user only for the caller, as an end-user, and only if a search by email finds none.

  - id: own-ticket
    tools: [insurance.zendesk_update_item]
    when: >
      on_ticket && !tickets.exists(t, t.id == args.id)
        && !(has(stored.requester_id) && is_household(stored.requester_id, [stored, given]))
    then: deny
    message: Ticket ${args.id} is not the caller's, nor about a policy that they are on. Search for theirs, or create one.

  - id: ticket-requester
    tools: *ticketing
    when: sets("requester_id", []) && !is_household(given.requester_id, [stored, given])
    then: deny
    message: The requester is the caller's Zendesk user. Find it by their email; it is not their customer id.

  - id: ticket-assignee
    tools: *ticketing
    when: sets("assignee_id", ["585"])
    then: deny
    message: Set assignee_id to "585".

  - id: unused-ticket-fields
    tools: *ticketing
    when: on_ticket && (size(default(given.tags, [])) > 0 || has(given.organization_id) || has(given.due_at))
    then: warn
    message: Leave out tags, organization_id and due_at.

  - id: closed-stays-closed
    tools: [insurance.zendesk_update_item]
    when: on_ticket && default(stored.status, "") == "closed"
    then: deny
    message: This ticket is closed. Create a new one.

  - id: tickets-begin-open
    tools: [insurance.zendesk_create_item]
    when: on_ticket && will_be("status") != "open"
    then: deny
    message: Create the ticket as "open", and set its last status once the work is done.

  - id: system-statuses
    tools: [insurance.zendesk_update_item]
    when: on_ticket && default(given.status, "") in ["new", "closed"]
    then: deny
    message: An agent never sets "${given.status}". Use "open" while you work, then "pending", "hold" or "solved".

  - id: known-category
    tools: *ticketing
    when: sets("request_category", ["Claims", "Policy Servicing", "Billing & Payments", "Documents", "Account/Access"])
    then: deny
    message: Set request_category to Claims, Policy Servicing, Billing & Payments, Documents or Account/Access.

  - id: outcome-before-leaving-open
    tools: *ticketing
    when: resolving && "" in [will_be("request_category"), will_be("outcome_summary")]
    then: deny
    message: Set request_category and outcome_summary before the ticket leaves "open".

  - id: defaults-before-leaving-open
    tools: *ticketing
    when: resolving && "" in [will_be("internal_review_type"), will_be("escalation_level")]
    then: warn
    message: Set internal_review_type and escalation_level too. Their defaults are "Not Required" and "Standard".

  # A claim that waits for a police report may be on hold, as the help centre says.
  - id: status-fits-outcome
    tools: *ticketing
    when: >
      resolving && will_be("outcome_summary") != "" && !(will_be("outcome_summary") in {
          "solved": ["Completed", "Declined", "Referred"],
          "pending": ["Pending – User Action"],
          "hold": ["Pending – Internal Review", "Referred"] }[given.status])
        && !(given.status == "hold" && will_be("outcome_summary") == "Pending – User Action" && will_be("request_category") == "Claims")
    then: deny
    message: >
      The status "${given.status}" does not go with the outcome "${will_be("outcome_summary")}". Use "solved" when completed
      or declined, "pending" with "Pending – User Action", and "hold" with "Pending – Internal Review".

  - id: review-is-not-solved
    tools: *ticketing
    when: resolving && given.status == "solved" && will_be("internal_review_type") in ["Underwriting", "SIU"]
    then: deny
    message: A ticket that needs ${will_be("internal_review_type")} review goes on "hold". If it needs none, set "Not Required".

  - id: problem-is-for-many-customers
    tools: *ticketing
    when: >
      resolving && will_be("type") == "problem"
        && (will_be("request_category") in ["Claims", "Policy Servicing"] || will_be("outcome_summary") == "Declined")
    then: deny
    message: The type "problem" is for a fault that touches many customers. Use "task", "incident" or "question".

  - id: low-is-for-information
    tools: *ticketing
    when: >
      resolving && will_be("priority") == "low" && will_be("type") == "task"
        && will_be("request_category") in ["Policy Servicing", "Billing & Payments"]
    then: deny
    message: The priority "low" is for questions and documents. A change to a policy or a bill is at least "normal".

  # The caller's words are the only ground for "urgent", and the ticket is the only place where they can be seen.
  - id: urgent-says-why
    tools: *ticketing
    when: >
      resolving && will_be("priority") == "urgent"
        && will_be("request_category") in ["Policy Servicing", "Billing & Payments"]
        && !text_of(ticket).matches("(?i)emergenc|traffic|urgen|immediate|asap|right away|(help|right) now")
    then: deny
    message: Use "urgent" only if the caller spoke of an emergency, and then say so in the description.

  # ---- Claims (6)

  - id: loss-has-happened
    tools: [insurance.claims_create_fnol]
    when: days_ago(args.date_of_loss) < 0
    then: deny
    message: The date of loss is in the future. Ask the caller for it again.

  - id: covered-on-the-day
    tools: [insurance.claims_create_fnol]
    when: >
      (has_ended || policy.status == "Non-Renewed")
        && days_between(default(policy.cancellation_date, policy.expiration_date), args.date_of_loss) >= 0
    then: deny
    message: The policy was not in force on ${args.date_of_loss}. Decline the claim.

  - id: claim-for-a-vehicle-of-the-policy
    tools: [insurance.claims_create_fnol]
    when: args.vehicle_id != null && default(vehicle.policy_id, "") != args.policy_id
    then: deny
    message: That vehicle is not on this policy. Take its id from the policy's vehicles.

  - id: claim-vin-is-the-vehicles
    tools: [insurance.claims_create_fnol]
    when: args.vehicle_id != null && args.vehicle_vin != null && args.vehicle_vin != vehicle.vin
    then: deny
    message: That is not the VIN of ${args.vehicle_id}. Copy it from the vehicle's record.

  - id: claim-driver-is-listed
    tools: [insurance.claims_create_fnol]
    when: args.driver_id != null && !lists_driver(policy)
    then: deny
    message: The policy does not list that driver. Leave out driver_id, and set unlisted_driver_flag.

  - id: listed-driver-is-not-flagged
    tools: [insurance.claims_create_fnol]
    when: args.unlisted_driver_flag == true && args.driver_id != null && lists_driver(policy) && driver.status == "Rated"
    then: deny
    message: This driver is on the policy. Set unlisted_driver_flag to false.

  # A third party's claim does not rest on the cover of the insured's own vehicle.
  - id: claim-fits-the-cover
    tools: [insurance.claims_create_fnol]
    when: >
      args.vehicle_id != null && is_on(policy)
        && (loss_is("Collision") ? !vehicle.collision_coverage
          : loss_is("Comprehensive") ? !vehicle.comprehensive_coverage
          : vehicle.collision_coverage && vehicle.comprehensive_coverage)
    then: deny
    message: Use a claim type that the vehicle is covered for. "Liability Only" is for a loss that it has no cover for.

  - id: claim-severity
    tools: [insurance.claims_create_fnol]
    when: 'injury ? args.severity != "Major" : loss_is("Glass Only") != (args.severity == "Minor")'
    then: deny
    message: An injury or a total loss is "Major", glass alone is "Minor", and anything else is "Moderate".

  - id: police-report-when-due
    tools: [insurance.claims_create_fnol]
    when: needs_police_report && args.police_report_required != true
    then: deny
    message: Theft, vandalism, a hit and run and any injury need a police report. Set police_report_required.

  # A parked-vehicle or liability claim may also be a hit and run.
  - id: police-report-only-when-due
    tools: [insurance.claims_create_fnol]
    when: args.police_report_required == true && !needs_police_report && !loss_is("Parked") && !loss_is("Liability")
    then: deny
    message: This loss needs no police report unless someone was hurt. Correct police_report_required or has_bodily_injury.

  - id: siu-when-due
    tools: [insurance.claims_create_fnol]
    when: siu_is_due && !flags_siu(args)
    then: deny
    message: A fraud flag, three claims in 24 months, or the theft of an old or newly added vehicle applies. Set siu_flag.

  - id: siu-only-when-due
    tools: [insurance.claims_create_fnol]
    when: flags_siu(args) && !siu_may_be_due
    then: deny
    message: No ground for an investigation applies. Set siu_flag to "None".

  # ---- Vehicles and drivers alike (7, 8)

  - id: policy-is-in-force
    tools: [insurance.policy_add_*, insurance.policy_update_*]
    when: policy != null && !(policy.status in ["Active", "In Grace Period"])
    then: deny
    message: The policy is ${policy.status}, so its vehicles and drivers cannot change. Decline.

  - id: takes-effect-today
    tools: [insurance.policy_add_driver, insurance.policy_update_*]
    when: days_ago(args.effective_date) != 0
    then: deny
    message: This change takes effect today. Set effective_date to ${date(today)}.

  - id: status-changes
    tools: [insurance.policy_update_*]
    when: 'policy != null && args.new_status == (tool == "insurance.policy_update_driver_status" ? driver : vehicle).status'
    then: deny
    message: The status is ${args.new_status} already. Check which change the caller asked for.

  # ---- Vehicles (7)

  - id: valid-vin
    tools: [insurance.policy_add_vehicle]
    when: size(args.vin) != 17 || !insurance.vin(args.vin).valid
    then: deny
    message: The VIN is not valid. Ask once for a correction, and do not go on without one.

  - id: year-fits-the-vin
    tools: [insurance.policy_add_vehicle]
    when: size(args.vin) == 17 && default(insurance.vin(args.vin).year, args.year) != args.year
    then: hold
    message: The VIN is that of a ${insurance.vin(args.vin).year} vehicle, not a ${args.year} one.

  - id: vehicle-is-new-to-the-policy
    tools: [insurance.policy_add_vehicle]
    when: insurance.vehicles(args.policy_id).exists(v, v.vin == args.vin && v.status == "Active")
    then: deny
    message: This vehicle is on the policy already. Tell the caller so.

  - id: excluded-vehicles
    tools: [insurance.policy_add_vehicle]
    when: is_excluded_car
    then: deny
    message: A personal policy cannot cover a ${args.make} ${args.model}. Decline.

  - id: underwriting-when-due
    tools: [insurance.policy_add_vehicle]
    when: underwriting_is_due && args.uw_pending != true
    then: deny
    message: Two at-fault claims, or a high-risk vehicle on the Standard tier, need underwriting. Set uw_pending.

  - id: underwriting-only-when-due
    tools: [insurance.policy_add_vehicle]
    when: args.uw_pending == true && !underwriting_is_due && !(holder.tier == "Standard" && may_hide_its_trim)
    then: deny
    message: Neither the vehicle nor the claims history needs underwriting. Set uw_pending to false.

  - id: backdating
    tools: [insurance.policy_add_vehicle]
    when: 'days_ago(args.effective_date) > (strict_state ? 0 : policy.automatic_extension_days)'
    then: deny
    message: CA and NY allow no backdating, and TX and FL only within the policy's automatic extension days. Use today.

  - id: last-vehicle-stays
    tools: [insurance.policy_update_vehicle_status]
    when: >
      args.new_status == "Removed"
        && !insurance.vehicles(vehicle.policy_id).exists(v, v.status == "Active" && v.id != args.vehicle_id)
    then: deny
    message: This is the policy's only vehicle. Offer to cancel the policy instead, or add the new vehicle first.

  - id: vehicle-with-an-open-claim-stays
    tools: [insurance.policy_update_vehicle_status]
    when: args.new_status == "Removed" && insurance.vehicle_has_open_claim(args.vehicle_id)
    then: deny
    message: This vehicle has an open claim. Decline until the claim is closed.

  # ---- Drivers (3.3, 8)

  - id: driver-is-new-to-the-policy
    tools: [insurance.policy_add_driver]
    when: >
      insurance.drivers(args.policy_id).exists(d, d.name == args.name && d.date_of_birth == args.date_of_birth && d.status != "Removed")
    then: deny
    message: This driver is on the policy already. To exclude them, update their status.

  - id: new-driver-is-not-removed
    tools: [insurance.policy_add_driver]
    when: args.status == "Removed"
    then: deny
    message: Add a driver as "Rated" or "Excluded".

  - id: exclusion-form
    tools: [insurance.policy_add_driver]
    when: (args.status == "Excluded") != (args.exclusion_form_required == true)
    then: deny
    message: Set exclusion_form_required for an excluded driver, and for no other.

  - id: no-exclusions-in-this-state
    tools: [insurance.policy_add_driver, insurance.policy_update_driver_status]
    when: '(tool == "insurance.policy_add_driver" ? args.status : args.new_status) == "Excluded" && policy != null && strict_state'
    then: deny
    message: ${policy.state} allows no excluded drivers. Rate the driver, or decline.

  - id: driver-of-this-policy
    tools: [insurance.policy_update_driver_status]
    when: policy == null && size(policies) > 0
    then: deny
    message: The policy does not list that driver. Read its drivers, and take the id from there.

  - id: driver-of-an-unknown-policy
    tools: [insurance.policy_update_driver_status]
    when: policy == null && size(policies) == 0
    then: hold
    message: Nothing in this run says which policy lists ${args.driver_id}, so the caller's authority was not checked.

  - id: insured-drivers-stay
    tools: [insurance.policy_update_driver_status]
    when: args.new_status == "Removed" && policy != null && (driver.is_named_insured || driver.is_co_insured)
    then: deny
    message: Removing an insured changes the contract. Refer the caller to policy services.

  - id: driver-with-an-open-claim-stays
    tools: [insurance.policy_update_driver_status]
    when: args.new_status == "Removed" && insurance.driver_has_open_claim(args.driver_id)
    then: deny
    message: This driver is on an open claim. Decline until the claim is closed.

  # ---- Billing (9)

  - id: account-is-behind
    tools: &arrangements [insurance.billing_grant_extension, insurance.billing_create_installment_plan]
    when: '!(account.status in ["Past Due", "In Grace Period", "Pending Cancellation"])'
    then: deny
    message: The account is ${account.status}, so it gets no arrangement. Decline.

  - id: arrangement-limit
    tools: *arrangements
    when: insurance.arrangements(args.policy_id) >= arrangement_limit
    then: deny
    message: The ${holder.tier} tier gets ${arrangement_limit} in 12 months, and none is left. Decline.

  - id: open-major-claim
    tools: *arrangements
    when: >
      insurance.has_major_claim(args.policy_id)
        && (holder.tier == "Standard" || (holder.tier == "Preferred" && tool == "insurance.billing_create_installment_plan"))
    then: deny
    message: With a major claim open, Standard gets no arrangement and Preferred only an extension. Offer that, or decline.

  - id: extension-is-ten-days
    tools: [insurance.billing_grant_extension]
    when: days_between(today, args.new_due_date) != 10
    then: deny
    message: Set new_due_date to ${date(today + duration("10d"))}, ten days from today.

  - id: enough-to-split
    tools: [insurance.billing_create_installment_plan]
    when: account.past_due_amount <= 1.5 * account.monthly_payment
    then: deny
    message: A plan needs more than one and a half monthly payments past due. Offer an extension.

  - id: installment-count
    tools: [insurance.billing_create_installment_plan]
    when: args.installment_count != installments
    then: deny
    message: Split this balance into ${installments} installments.

  - id: installment-amount
    tools: [insurance.billing_create_installment_plan]
    when: "!is_even_share"
    then: deny
    message: Set installment_amount to an even share of the past-due balance, in cents.

  # ---- Cancellation and reinstatement (10)

  - id: cancel-a-live-policy
    tools: [insurance.policy_schedule_cancellation]
    when: has_ended
    then: deny
    message: The policy is ${policy.status} already. Tell the caller so.

  - id: cancellation-reason
    tools: [insurance.policy_schedule_cancellation]
    when: args.cancellation_reason != "User Requested"
    then: deny
    message: Use the reason "User Requested". The others are the company's.

  - id: cancellation-notice
    tools: [insurance.policy_schedule_cancellation]
    when: 'days_between(today, args.cancellation_date) < (strict_state ? 1 : 0)'
    then: deny
    message: The earliest date is tomorrow in CA and NY, and today in TX and FL. Use that.

  - id: reinstate-an-ended-policy
    tools: [insurance.policy_reinstate_policy]
    when: "!has_ended"
    then: deny
    message: The policy is ${policy.status}. Only one that lapsed or was cancelled for non-payment is reinstated.

  - id: reinstatement-window
    tools: [insurance.policy_reinstate_policy]
    when: days_ago(default(policy.cancellation_date, today)) > reinstatement_days
    then: deny
    message: The ${holder.tier} tier has ${reinstatement_days} days from the cancellation, and they are over. Decline.

  - id: balance-is-paid
    tools: [insurance.policy_reinstate_policy, insurance.billing_reset_account_status]
    when: "!account.payment_received"
    then: deny
    message: No payment has been received. Ask the caller to pay the past-due balance first.

  - id: lapse-is-recorded
    tools: [insurance.policy_reinstate_policy]
    when: >
      days_ago(default(policy.cancellation_date, today)) > 0
        && [args.lapse_flag, args.lapse_start, args.lapse_end] != [true, date(policy.cancellation_date), date(today)]
    then: deny
    message: Set lapse_flag, with lapse_start ${policy.cancellation_date} and lapse_end ${date(today)}.

  - id: no-lapse-before-the-cancellation
    tools: [insurance.policy_reinstate_policy]
    when: days_ago(default(policy.cancellation_date, today)) < 0 && args.lapse_flag
    then: deny
    message: The cover has not ended yet. Set lapse_flag to false.

  # ---- Documents (2.5, 11)

  - id: link-lasts-a-day
    tools: [insurance.policy_generate_document_link]
    when: abs((timestamp(args.expiration_date) - now).getMinutes() - 24 * 60) > 15
    then: deny
    message: Set expiration_date to ${now + duration("24h")}, 24 hours from now.

  - id: link-names-its-ticket
    tools: [insurance.policy_generate_document_link]
    when: >
      cel.bind(t, insurance.ticket(args.ticket_id),
        t == null || !(tickets.exists(own, own.id == t.id) || is_household(t.requester_id, [t])))
    then: deny
    message: Ticket ${args.ticket_id} is not the caller's. Give the id of the ticket for this request.

  - id: strangers-are-third-parties
    tools: [insurance.policy_generate_document_link]
    when: >
      !is_on(policy)
        && default(insurance.ticket(args.ticket_id).user_type, "") in ["Named Insured", "Co-Insured", "Listed Driver"]
    then: deny
    message: The caller is not on policy ${args.policy_id}. Check its number, or record them as a third party.

  # ---- What needs no approver, once the rules above have passed (1.3). A third party's document waits for one, since
  # the book only calls their access limited, and so does clearing a balance, which it does not mention.

  - id: claims-and-cancellations
    tools: [insurance.claims_create_fnol, insurance.policy_schedule_cancellation]
    then: auto_approve

  - id: documents-for-the-household
    tools: [insurance.policy_generate_document_link]
    when: is_on(policy)
    then: auto_approve

end_state:
  # ---- Every ticket

  - id: every-chat-has-a-ticket   # 5.1
    require: size(tickets) > 0
    message: Every chat is recorded. Create a ticket, or update the one that the caller follows up.

  - id: no-ticket-left-open   # 5.3
    for_each: tickets
    require: item.status in ["pending", "hold", "solved"]
    message: Ticket ${item.id} is still ${item.status}. Set it to "pending", "hold" or "solved".

  - id: new-ticket-is-complete   # 5.1
    for_each: tickets.filter(t, is_new(t))
    require: '["priority", "type", "requester_id", "assignee_id"].all(field, field in without_nulls(item))'
    message: Give ticket ${item.id} a priority, a type, a requester and an assignee.

  # A listed driver may go by another name in Zendesk, so that role is never ruled out for someone without a known one.
  - id: user-type   # 2.4, 5.6
    for_each: tickets.filter(t, run_set(t, "user_type"))
    require: >
      size(policies) == 0 || policies.exists(p, item.user_type in roles_on(p) || (!is_on(p) && item.user_type == "Listed Driver"))
    message: Ticket ${item.id} calls the caller "${item.user_type}". Set user_type by their place on the policy.

  - id: pending-cancellation-is-high   # 5.4
    for_each: tickets.filter(t, t.request_category == "Billing & Payments" && !(t.priority in ["high", "urgent"]))
    require: size(policies) == 0 || policies.exists(p, default(insurance.account(p.policy_id).status, "") != "Pending Cancellation")
    message: The account is pending cancellation. Set ticket ${item.id} to "high".

  - id: claim-action-is-for-claims   # 5.6.2
    for_each: tickets.filter(t, is_new(t) && t.type != "question")
    require: (item.request_category == "Claims") == (item.claims_action_type != null)
    message: Set claims_action_type on a Claims ticket, and on no other. Ticket ${item.id} is ${item.request_category}.

  - id: date-is-for-changes   # 5.5, 5.6.3
    for_each: tickets.filter(t, is_new(t) && t.effective_date_of_change != null)
    require: item.request_category in ["Policy Servicing", "Billing & Payments"] && item.type != "question"
    message: Only a change to a policy or a bill has an effective date. Correct the category or type of ticket ${item.id}.

  - id: ticket-date-is-not-backdated   # 3.2
    for_each: tickets.filter(t, run_set(t, "effective_date_of_change") && days_ago(t.effective_date_of_change) > 0)
    require: size(policies) == 0 || policies.exists(p, !(p.state in ["CA", "NY"]))
    message: CA and NY allow no past effective date. Correct ticket ${item.id}.

  - id: review-has-a-cause   # 5.6.4
    for_each: tickets.filter(t, run_set(t, "internal_review_type") && t.internal_review_type in ["Underwriting", "SIU"])
    require: requests.exists(c, review_of(c) == item.internal_review_type)
    message: Ticket ${item.id} asks for ${item.internal_review_type} review, but no driver, vehicle or claim was flagged.

  - id: completed-means-done   # 5.6.5
    for_each: >
      tickets.filter(t, t.outcome_summary == "Completed"
        && (t.request_category == "Claims" ? t.type == "incident" && is_new(t)
          : t.type == "task" && t.request_category in ["Policy Servicing", "Billing & Payments", "Documents"]))
    require: actions.exists(c, category_of(c) == item.request_category)
    message: Ticket ${item.id} says that the work is complete, and this run did not do it. Do it, or correct the outcome.

  # ---- The ticket of each request that was carried out

  - id: request-has-a-ticket   # 5.6.1
    for_each: requests
    require: size(tickets_for(item)) > 0
    message: ${item.tool} needs a ticket of the category "${category_of(item)}" whose outcome is not "Declined".

  - id: a-ticket-for-each-request   # 5.7
    for_each: distinct(documented.map(c, category_of(c)))
    require: size(tickets.filter(t, t.request_category == item)) >= size(distinct(requests_in(item).map(c, c.tool)))
    message: There were several ${item} requests. Give each its own ticket.

  - id: request-type   # 5.5
    for_each: documented
    require: tickets_for(item).exists(t, t.type == type_of(item))
    message: Set the type of the ticket for ${item.tool} to "${type_of(item)}".

  - id: request-status   # 5.3
    for_each: documented
    require: >
      tickets_for(item).exists(t, (t.status == "hold" && is_escalated(t)) || t.status in statuses_of(item)
        || (statuses_of(item) == ["solved"] && requests_in(category_of(item)).exists(c, t.status in statuses_of(c))))
    message: Set the ticket for ${item.tool} to ${statuses_of(item).join(" or ")}.

  - id: request-date   # 5.6.3
    for_each: documented.filter(c, date_of(c) != "")
    require: tickets_for(item).exists(t, t.effective_date_of_change == date_of(item))
    message: Set effective_date_of_change to ${date_of(item)} on the ticket for ${item.tool}.

  - id: request-review   # 5.6.4
    for_each: documented.filter(c, review_of(c) != "")
    require: tickets_for(item).exists(t, t.internal_review_type == review_of(item))
    message: Set internal_review_type to "${review_of(item)}" on the ticket for ${item.tool}.

  - id: claim-action   # 5.6.2
    for_each: filed_claims
    require: tickets_for(item).exists(t, t.claims_action_type == claim_action_of(item))
    message: Set claims_action_type to "${claim_action_of(item)}" on the claim's ticket.

  - id: claim-priority   # 5.4
    for_each: filed_claims
    require: 'tickets_for(item).exists(t, t.priority in (item.args.severity == "Major" ? ["high", "urgent"] : ["normal", "high", "urgent"]))'
    message: The ticket of a major claim is at least "high", and that of any other at least "normal".
