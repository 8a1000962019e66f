# yaml-language-server: $schema=../schemas/tests.json
adapters: { insurance: thinkingbox-auto-insurance }
policies: []
subject: { email: ada@example.com }

cases:
  - name: removing a driver
    call: insurance.policy_update_driver_status
    args: { driver_id: D2, new_status: Removed }
    facts:
      insurance.policies_named_by: [POL-0000000001]
      insurance.drivers: [{ id: D2, status: Rated }]
    cases:
      - { name: is verified on the policy that a ticket names, after: { insurance.drivers: [{ id: D2, status: Removed }] }, expect: verified }
      - name: is a mismatch if dropped from the policy that the run read
        history: [{ tool: insurance.policy_get_policy_drivers, args: { policy_id: POL-0000000001 } }]
        facts: { insurance.policies_named_by: [] }
        expect: mismatch
      - { name: is unverified if no policy is known, facts: { insurance.policies_named_by: [] }, expect: unverified }

  - name: an extension
    call: insurance.billing_grant_extension
    args: { policy_id: POL-0000000001, new_due_date: "2030-03-20" }
    facts: { insurance.account: { current_due_date: "2030-03-01" }, insurance.arrangements: 0 }
    after: { insurance.account: { current_due_date: "2030-03-20", arrangement_type: Extension }, insurance.arrangements: 1 }
    cases:
      - { name: is verified once stored and counted, expect: verified }
      - name: is a mismatch if it was counted twice
        after: { insurance.account: { current_due_date: "2030-03-20", arrangement_type: Extension }, insurance.arrangements: 2 }
        expect: mismatch

  - name: a claim
    call: insurance.claims_create_fnol
    args: { policy_id: POL-0000000001, date_of_loss: "2030-03-09", claim_type: Liability Only, severity: Moderate }
    facts: { insurance.claims: [] }
    cases:
      - name: is verified once listed
        after: { insurance.claims: [{ claim_id: C1, date_of_loss: "2030-03-09", claim_type: Liability Only, severity: Moderate }] }
        expect: verified
      - { name: is a mismatch if dropped, expect: mismatch }
      - { name: can be refused inside a success, reply: { result: { error: Invalid date } }, expect: invalid_arguments }
