adapters:
  desk: ../../examples/helpdesk/adapters/desk.yaml
subject: { customer_id: CUS-7 }
facts:
  ticket("17"): { customer_id: CUS-7 }
  ticket("18"): { customer_id: CUS-8 }
  ticket("99"): null

cases:
  - name: reading a ticket
    call: desk.get_ticket
    cases:
      - { name: their own, args: { id: "17" }, expect: allow }
      - { name: another customer's, args: { id: "18" }, expect: deny, message: has no ticket 18 }
      - { name: one that does not exist, args: { id: "99" }, expect: deny, message: has no ticket 99 }
      - name: while its owner cannot be read
        args: { id: "17" }
        unreadable: [ticket]
        expect: deny
        errors: [own-tickets-only]

  - name: searching
    call: desk.search_tickets
    cases:
      - { name: their own tickets, args: { customer_id: CUS-7 }, expect: allow }
      - { name: another customer's, args: { customer_id: CUS-8 }, expect: deny, rules: [own-customer-only] }
      - { name: everybody's, expect: deny, rules: [own-customer-only] }
      - { name: in a run with no customer, subject: { customer_id: (absent) }, expect: deny, rules: [needs-a-customer] }
