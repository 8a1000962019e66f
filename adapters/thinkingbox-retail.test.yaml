# yaml-language-server: $schema=../schemas/tests.json
adapters: { retail: thinkingbox-retail }
policies: []

cases:
  - name: a new ticket
    call: retail.zendesk_create_item
    args: { table: tickets, item: { subject: Broken kettle, requester_id: "71", tags: null } }
    facts: { retail.tickets_of: [] }
    cases:
      - name: is verified, whatever was sent as null
        after: { retail.tickets_of: [{ id: "9", subject: Broken kettle, requester_id: "71", tags: [] }] }
        expect: verified
      - { name: is a mismatch if dropped, expect: mismatch }

  - name: a ticket update
    call: retail.zendesk_update_item
    args: { table: tickets, id: "9", item: { status: hold, priority: null } }
    facts: { retail.ticket: { id: "9", status: open, priority: high } }
    cases:
      - { name: is verified once stored, after: { retail.ticket: { status: hold } }, expect: verified }
      - name: is a mismatch if another field changed too
        after: { retail.ticket: { status: hold, priority: low } }
        expect: mismatch
        findings: [{ kind: extra_effect, path: priority }]
      - { name: can fail inside a success, reply: { result: { error: Item 9 not found } }, expect: not_found }
      - { name: can be refused inside a success, reply: { result: { error: The ticket is locked } }, expect: precondition_failed }

  - name: an upgrade
    call: retail.update_membership_status
    args: { customer_id: CUS-7, action: upgrade }
    facts: { retail.customer: { id: CUS-7, customer_tier: standard }, retail.membership: null }
    cases:
      - name: is verified once the membership is active
        after: { retail.customer: { customer_tier: plus_member }, retail.membership: { status: active } }
        expect: verified
      - { name: is a mismatch if dropped, expect: mismatch }

  - name: an RMA that cannot be found afterwards is a mismatch
    call: retail.create_rma
    args: { order_id: ORD-1, line_item_id: L1, refund_amount: 80 }
    reply: { result: { rma_id: RMA-1 } }
    facts: { retail.rma: null }
    expect: mismatch

  - name: a refund is never called verified
    call: retail.create_refund
    args: { order_id: ORD-1, amount: 10 }
    expect: unverified
