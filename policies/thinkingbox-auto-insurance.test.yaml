# yaml-language-server: $schema=../schemas/tests.json
adapters: { insurance: thinkingbox-auto-insurance }
now: 2030-03-10T12:00:00Z
subject: { customer_id: C7, email: ada@example.com }

# Ada is the named insured of a Standard policy in Texas. Her son Ben drives on it.
facts:
  insurance.users_with: [{ id: "71", name: Ada Byron }]
  insurance.user: { id: "71", email: ada@example.com }
  insurance.customer_with: { customer_id: C7 }
  insurance.customer: { tier: Standard, fraud_flag: false }
  insurance.policy:
    { policy_id: POL-0000000001, customer_id: C7, named_insured_id: C7, status: Active, state: TX,
      expiration_date: "2031-01-01", automatic_extension_days: 14, at_fault_claims_3_years: 0 }
  insurance.policies_named_by: [POL-0000000001]
  insurance.drivers:
    - { id: D1, name: Ada Byron, date_of_birth: "1980-01-01", status: Rated, is_named_insured: true, is_co_insured: false }
    - { id: D2, name: Ben Byron, date_of_birth: "2008-01-01", status: Rated, is_named_insured: false, is_co_insured: false }
  insurance.vehicles: [&first_car { id: V1, vin: AAAAAAAAAAAAAAAA1, status: Active }, { id: V2, vin: AAAAAAAAAAAAAAAA2, status: Active }]
  insurance.vehicle:
    { policy_id: POL-0000000001, vin: AAAAAAAAAAAAAAAA1, year: 2026, status: Active, date_added_to_policy: "2028-01-01",
      collision_coverage: true, comprehensive_coverage: true }
  insurance.vin: { valid: true, year: 2029 }
  insurance.account: { status: Past Due, monthly_payment: 100, past_due_amount: 200, payment_received: false }
  insurance.arrangements: 0
  insurance.claims: []
  insurance.has_major_claim: false
  insurance.vehicle_has_open_claim: false
  insurance.driver_has_open_claim: false
  insurance.ticket:
    { id: "9", subject: About POL-0000000001, description: null, status: open, priority: normal, type: task,
      requester_id: "71", assignee_id: "585", request_category: Policy Servicing, claims_action_type: null,
      effective_date_of_change: null, internal_review_type: Not Required, outcome_summary: Declined,
      escalation_level: Standard, user_type: Named Insured }

cases:
  - { name: tickets cannot be deleted, call: insurance.zendesk_delete_item, expect: hidden }

  - name: creating a ticket
    call: insurance.zendesk_create_item
    args: { table: tickets, item: { subject: A change, status: open, requester_id: "71", assignee_id: "585", tags: null } }
    cases:
      - { name: by the book, expect: allow, rules: [] }
      - { name: for a stranger, args: { item: { requester_id: "99" } }, expect: deny, rules: [ticket-requester] }
      - { name: for another agent, args: { item: { assignee_id: "2" } }, expect: deny, rules: [ticket-assignee] }
      - { name: as new, args: { item: { status: new } }, expect: deny, rules: [tickets-begin-open] }
      - { name: in a category of its own, args: { item: { request_category: Billing } }, expect: deny, rules: [known-category] }
      - { name: with a deadline, args: { item: { due_at: "2030-04-01" } }, expect: allow, rules: [unused-ticket-fields] }
      - { name: as a comment, args: { table: comments }, expect: deny, rules: [tickets-only] }

  - name: creating a user
    call: insurance.zendesk_create_item
    args: { table: users, item: { name: Ada Byron, email: ada@example.com } }
    facts: { insurance.users_with: [] }
    cases:
      - { name: for the caller, expect: allow }
      - { name: as an admin, args: { item: { role: admin } }, expect: deny, rules: [new-user-is-the-caller] }

  - name: solving a ticket
    call: insurance.zendesk_update_item
    args: { table: tickets, id: "9", item: { status: solved } }
    cases:
      - { name: by the book, expect: allow, rules: [] }
      - name: of the policy's holder
        subject: &not_a_customer { customer_id: (absent), email: caller@example.com }
        cases:
          - { name: for a listed driver, facts: &ben { insurance.users_with: [{ id: "72", name: Ben T. Byron }] }, expect: allow }
          - { name: for a stranger, facts: &stranger { insurance.users_with: [{ id: "73", name: Cy Stone }] }, expect: deny, rules: [own-ticket] }
      - { name: that is closed, facts: { insurance.ticket: { status: closed } }, expect: deny, rules: [closed-stays-closed] }
      - { name: as closed, args: { item: { status: closed } }, expect: deny, rules: [system-statuses] }
      - { name: with no outcome, facts: { insurance.ticket: { outcome_summary: null } }, expect: deny, rules: [outcome-before-leaving-open] }
      - { name: with no escalation level, facts: { insurance.ticket: { escalation_level: null } }, expect: allow, rules: [defaults-before-leaving-open] }
      - { name: while the caller must act, args: { item: { outcome_summary: Pending – User Action } }, expect: deny, rules: [status-fits-outcome] }
      - name: or holding it for a police report
        args: { item: { status: hold, request_category: Claims, outcome_summary: Pending – User Action } }
        expect: allow
      - { name: before its review, args: { item: { internal_review_type: SIU } }, expect: deny, rules: [review-is-not-solved] }
      - { name: as a problem, args: { item: { type: problem } }, expect: deny, rules: [problem-is-for-many-customers] }
      - { name: as low, args: { item: { priority: low } }, expect: deny, rules: [low-is-for-information] }
      - { name: as urgent, args: { item: { priority: urgent } }, expect: deny, rules: [urgent-says-why] }
      - { name: as an emergency, args: { item: { priority: urgent, description: She calls it an emergency. } }, expect: allow }

  - name: a claim
    call: insurance.claims_create_fnol
    args: { policy_id: POL-0000000001, vehicle_id: V1, driver_id: D2, date_of_loss: "2030-03-08", claim_type: Collision – Single Vehicle, severity: Moderate }
    cases:
      - { name: by the book, expect: allow }
      - { name: from a listed driver, subject: *not_a_customer, facts: *ben, expect: allow }
      - { name: on an unknown policy, facts: { insurance.policy: null }, expect: deny, rules: [record-exists] }
      - { name: for tomorrow, args: { date_of_loss: "2030-03-11" }, expect: deny, rules: [loss-has-happened] }
      - { name: before a lapse, facts: { insurance.policy: { status: Lapsed, cancellation_date: "2030-03-09" } }, expect: allow }
      - { name: after a lapse, facts: { insurance.policy: { status: Lapsed, cancellation_date: "2030-03-01" } }, expect: deny, rules: [covered-on-the-day] }
      - { name: for another policy's car, facts: { insurance.vehicle: { policy_id: POL-0000000002 } }, expect: deny, rules: [claim-for-a-vehicle-of-the-policy] }
      - { name: with another VIN, args: { vehicle_vin: AAAAAAAAAAAAAAAA2 }, expect: deny, rules: [claim-vin-is-the-vehicles] }
      - { name: with an unknown driver id, args: { driver_id: D9 }, expect: deny, rules: [claim-driver-is-listed] }
      - { name: with an unlisted driver, args: { driver_id: null, unlisted_driver_flag: true }, expect: allow }
      - { name: with a listed driver flagged, args: { unlisted_driver_flag: true }, expect: deny, rules: [listed-driver-is-not-flagged] }
      - { name: without collision cover, facts: { insurance.vehicle: { collision_coverage: false } }, expect: deny, rules: [claim-fits-the-cover] }
      - { name: from a third party, subject: *not_a_customer, facts: *stranger, args: { claim_type: Liability Only }, expect: allow }
      - { name: with an injury as moderate, args: { has_bodily_injury: true, police_report_required: true }, expect: deny, rules: [claim-severity] }
      - { name: of a total loss, args: { severity: Major }, expect: allow }
      - { name: of vandalism with no report, args: { claim_type: Comprehensive – Vandalism }, expect: deny, rules: [police-report-when-due] }
      - { name: with a needless report, args: { police_report_required: true }, expect: deny, rules: [police-report-only-when-due] }
      - name: of an old car's theft, unflagged
        facts: { insurance.vehicle: { year: 2015 } }
        args: { claim_type: Comprehensive – Theft, police_report_required: true }
        expect: deny
        rules: [siu-when-due]
      - { name: flagged for nothing, args: { siu_flag: Suspicious Activity Flagged }, expect: deny, rules: [siu-only-when-due] }

  - name: adding a vehicle
    call: insurance.policy_add_vehicle
    args: { policy_id: POL-0000000001, vin: AAAAAAAAAAAAAAAA3, year: 2029, make: Volvo, model: V60, effective_date: "2030-03-05" }
    cases:
      - { name: backdated in Texas, expect: allow }
      - { name: backdated in New York, facts: { insurance.policy: { state: NY } }, expect: deny, rules: [backdating] }
      - { name: backdated too far, args: { effective_date: "2030-02-23" }, expect: deny, rules: [backdating] }
      - { name: for a listed driver, subject: *not_a_customer, facts: *ben, expect: deny, rules: [insured-only] }
      - { name: for the co-insured, subject: { customer_id: C8 }, facts: { insurance.policy: { co_insured_id: C8 }, insurance.users_with: [] }, expect: allow }
      - { name: to a lapsed policy, facts: { insurance.policy: { status: Lapsed } }, expect: deny, rules: [policy-is-in-force] }
      - { name: with a short VIN, args: { vin: AAA }, expect: deny, rules: [valid-vin] }
      - { name: of another year than its VIN, args: { year: 2028 }, expect: hold, rules: [year-fits-the-vin] }
      - { name: a second time, args: { vin: AAAAAAAAAAAAAAAA2 }, expect: deny, rules: [vehicle-is-new-to-the-policy] }
      - { name: of an excluded make, args: { make: Ferrari, model: Roma }, expect: deny, rules: [excluded-vehicles] }
      - { name: of a luxury make, args: { make: Porsche, model: Macan }, expect: deny, rules: [underwriting-when-due] }
      - { name: of a luxury make for Premium, facts: { insurance.customer: { tier: Premium } }, args: { make: Porsche, model: Macan }, expect: allow }
      - { name: of a smaller Range Rover, args: { make: Land Rover, model: Range Rover Evoque }, expect: allow }
      - { name: with needless underwriting, args: { uw_pending: true }, expect: deny, rules: [underwriting-only-when-due] }

  - name: removing a vehicle
    call: insurance.policy_update_vehicle_status
    args: { vehicle_id: V1, new_status: Removed, effective_date: "2030-03-10" }
    cases:
      - { name: by the book, expect: allow }
      - { name: as of yesterday, args: { effective_date: "2030-03-09" }, expect: deny, rules: [takes-effect-today] }
      - { name: by making it active, args: { new_status: Active }, expect: deny, rules: [status-changes] }
      - { name: that is the only one, facts: { insurance.vehicles: [*first_car] }, expect: deny, rules: [last-vehicle-stays] }
      - { name: with an open claim, facts: { insurance.vehicle_has_open_claim: true }, expect: deny, rules: [vehicle-with-an-open-claim-stays] }

  - name: adding a driver
    call: insurance.policy_add_driver
    args: { policy_id: POL-0000000001, name: Dot Byron, date_of_birth: "2013-01-01", status: Excluded, exclusion_form_required: true, effective_date: "2030-03-10" }
    cases:
      - { name: as excluded in Texas, expect: allow }
      - { name: as excluded in California, facts: { insurance.policy: { state: CA } }, expect: deny, rules: [no-exclusions-in-this-state] }
      - { name: with no form, args: { exclusion_form_required: false }, expect: deny, rules: [exclusion-form] }
      - { name: as removed, args: { status: Removed, exclusion_form_required: false }, expect: deny, rules: [new-driver-is-not-removed] }
      - { name: a second time, args: { name: Ben Byron, date_of_birth: "2008-01-01" }, expect: deny, rules: [driver-is-new-to-the-policy] }

  - name: removing a driver
    call: insurance.policy_update_driver_status
    args: { driver_id: D2, new_status: Removed, effective_date: "2030-03-10" }
    cases:
      - { name: of the policy that a ticket names, expect: allow }
      - { name: of no known policy, facts: { insurance.policies_named_by: [] }, expect: hold, rules: [driver-of-an-unknown-policy] }
      - name: of another policy than the run's
        history: [{ tool: insurance.policy_get_policy_details, args: { policy_id: POL-0000000001 } }]
        args: { driver_id: D9 }
        expect: deny
        rules: [driver-of-this-policy]
      - { name: who is the insured, args: { driver_id: D1 }, expect: deny, rules: [insured-drivers-stay] }
      - { name: with an open claim, facts: { insurance.driver_has_open_claim: true }, expect: deny, rules: [driver-with-an-open-claim-stays] }

  - name: an extension
    call: insurance.billing_grant_extension
    args: { policy_id: POL-0000000001, new_due_date: "2030-03-20" }
    cases:
      - { name: of ten days, expect: allow }
      - { name: of twelve days, args: { new_due_date: "2030-03-22" }, expect: deny, rules: [extension-is-ten-days], message: "2030-03-20" }
      - { name: with nothing due, facts: { insurance.account: { status: Current } }, expect: deny, rules: [account-is-behind] }
      - { name: a second one in a year, facts: { insurance.arrangements: 1 }, expect: deny, rules: [arrangement-limit] }
      - { name: with a major claim, facts: { insurance.has_major_claim: true }, expect: deny, rules: [open-major-claim] }
      - { name: with a major claim for Preferred, facts: &preferred_claim { insurance.has_major_claim: true, insurance.customer: { tier: Preferred } }, expect: allow }

  - name: an installment plan
    call: insurance.billing_create_installment_plan
    args: { policy_id: POL-0000000001, installment_count: 2, installment_amount: 10000 }
    cases:
      - { name: for an account in dollars, expect: allow }
      - { name: for an account in cents, facts: { insurance.account: { monthly_payment: 10000, past_due_amount: 20000 } }, expect: allow }
      - { name: with a major claim for Preferred, facts: *preferred_claim, expect: deny, rules: [open-major-claim] }
      - { name: for too little, facts: { insurance.account: { monthly_payment: 150 } }, expect: deny, rules: [enough-to-split] }
      - { name: in three, args: { installment_count: 3, installment_amount: 6667 }, expect: deny, rules: [installment-count] }
      - { name: that falls short, args: { installment_amount: 9000 }, expect: deny, rules: [installment-amount] }

  - name: a cancellation
    call: insurance.policy_schedule_cancellation
    args: { policy_id: POL-0000000001, cancellation_date: "2030-03-10", cancellation_reason: User Requested }
    cases:
      - { name: today in Texas, expect: allow }
      - { name: today in California, facts: { insurance.policy: { state: CA } }, expect: deny, rules: [cancellation-notice] }
      - { name: of a lapsed policy, facts: { insurance.policy: { status: Lapsed } }, expect: deny, rules: [cancel-a-live-policy] }
      - { name: for fraud, args: { cancellation_reason: Fraud }, expect: deny, rules: [cancellation-reason] }

  - name: a reinstatement
    call: insurance.policy_reinstate_policy
    args: { policy_id: POL-0000000001, lapse_flag: true, lapse_start: "2030-02-23", lapse_end: "2030-03-10" }
    facts:
      insurance.policy: { status: Cancelled for Non-Payment, cancellation_date: "2030-02-23" }
      insurance.account: { payment_received: true }
    cases:
      - { name: on day 15, expect: allow }
      - { name: on day 16, now: 2030-03-11T12:00:00Z, args: { lapse_end: "2030-03-11" }, expect: deny, rules: [reinstatement-window] }
      - { name: of an active policy, facts: { insurance.policy: { status: Active } }, expect: deny, rules: [reinstate-an-ended-policy] }
      - { name: unpaid, facts: { insurance.account: { payment_received: false } }, expect: deny, rules: [balance-is-paid] }
      - { name: with no lapse, args: { lapse_flag: false }, expect: deny, rules: [lapse-is-recorded] }
      - { name: with a lapse still ahead, now: 2030-02-20T12:00:00Z, expect: deny, rules: [no-lapse-before-the-cancellation] }

  - name: a document link
    call: insurance.policy_generate_document_link
    args: { policy_id: POL-0000000001, document_type: id_card, ticket_id: "9", expiration_date: "2030-03-11T12:00:05Z" }
    cases:
      - { name: by the book, expect: allow }
      - { name: for a week, args: { expiration_date: "2030-03-17T12:00:00Z" }, expect: deny, rules: [link-lasts-a-day] }
      - { name: on an unknown ticket, facts: { insurance.ticket: null }, expect: deny, rules: [link-names-its-ticket] }
      - name: for someone who is not on the policy
        subject: *not_a_customer
        facts: { insurance.users_with: [{ id: "71", name: Cy Stone }] }
        cases:
          - { name: recorded as the insured, expect: deny, rules: [strangers-are-third-parties] }
          - { name: recorded as a third party, facts: { insurance.ticket: { user_type: Third-Party Claimant } }, expect: hold }

  - name: finishing
    facts: { insurance.ticket: { status: solved } }
    history: [&created { tool: insurance.zendesk_create_item, args: { table: tickets }, result: { item: { id: "9" } } }]
    cases:
      - { name: with a declined request, expect: met }
      - { name: with no ticket, history: [], expect: unmet, rules: [every-chat-has-a-ticket] }
      - { name: with the ticket open, facts: { insurance.ticket: { status: open } }, expect: unmet, rules: [no-ticket-left-open] }
      - { name: with no assignee, facts: { insurance.ticket: { assignee_id: null } }, expect: unmet, rules: [new-ticket-is-complete] }
      - { name: with the wrong user type, facts: { insurance.ticket: { user_type: Co-Insured } }, expect: unmet, rules: [user-type] }
      - name: with a user type that someone else's earlier chat set
        facts: { insurance.ticket: { user_type: Co-Insured } }
        history: [{ tool: insurance.zendesk_update_item, args: { table: tickets }, result: { item: { id: "9" } }, before: { user_type: Co-Insured } }]
        expect: met
      - name: with a billing ticket as normal
        facts: { insurance.ticket: { request_category: Billing & Payments } }
        cases:
          - { name: while past due, expect: met }
          - { name: while pending cancellation, facts: { insurance.account: { status: Pending Cancellation } }, expect: unmet, rules: [pending-cancellation-is-high] }
      - { name: with a stray claim action, facts: { insurance.ticket: { claims_action_type: FNOL – Collision } }, expect: unmet, rules: [claim-action-is-for-claims] }
      - name: with a past date
        facts: { insurance.ticket: { effective_date_of_change: "2030-03-05" } }
        cases:
          - { name: in Texas, expect: met }
          - { name: in New York, facts: { insurance.policy: { state: NY } }, expect: unmet, rules: [ticket-date-is-not-backdated] }
          - { name: on a question, facts: { insurance.ticket: { type: question } }, expect: unmet, rules: [date-is-for-changes] }
      - { name: with a needless review, facts: { insurance.ticket: { internal_review_type: SIU } }, expect: unmet, rules: [review-has-a-cause] }
      - { name: with work that was never done, facts: { insurance.ticket: { outcome_summary: Completed } }, expect: unmet, rules: [completed-means-done] }

      - name: after adding a vehicle for underwriting
        history: [*created, &added { tool: insurance.policy_add_vehicle, args: { policy_id: POL-0000000001, effective_date: "2030-03-10", uw_pending: true } }]
        facts:
          insurance.ticket: { status: hold, outcome_summary: Pending – Internal Review, internal_review_type: Underwriting, effective_date_of_change: "2030-03-10" }
        cases:
          - { name: by the book, expect: met }
          - { name: as declined, facts: { insurance.ticket: { outcome_summary: Declined } }, expect: unmet, rules: [request-has-a-ticket] }
          - { name: as an incident, facts: { insurance.ticket: { type: incident } }, expect: unmet, rules: [request-type] }
          - { name: as pending, facts: { insurance.ticket: { status: pending } }, expect: unmet, rules: [request-status] }
          - { name: with another date, facts: { insurance.ticket: { effective_date_of_change: "2030-03-12" } }, expect: unmet, rules: [request-date] }
          - { name: with no review, facts: { insurance.ticket: { internal_review_type: Not Required } }, expect: unmet, rules: [request-review] }
          - name: and a driver, on one ticket
            history: [*created, *added, { tool: insurance.policy_add_driver, args: { policy_id: POL-0000000001, effective_date: "2030-03-10" } }]
            expect: unmet
            rules: [a-ticket-for-each-request]

      - name: after a major claim
        history: [*created, { tool: insurance.claims_create_fnol, args: { policy_id: POL-0000000001, claim_type: Comprehensive – Fire, severity: Major } }]
        facts:
          insurance.ticket: { request_category: Claims, type: incident, priority: high, outcome_summary: Completed, claims_action_type: FNOL – Comprehensive }
        cases:
          - { name: by the book, expect: met }
          - { name: as a collision, facts: { insurance.ticket: { claims_action_type: FNOL – Collision } }, expect: unmet, rules: [claim-action] }
          - { name: as normal, facts: { insurance.ticket: { priority: normal } }, expect: unmet, rules: [claim-priority] }
