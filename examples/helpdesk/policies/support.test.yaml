facts:
  desk.ticket("17"): { id: "17", status: open, order_id: ORD-1042 }
  desk.shipment("ORD-1042"): { status: delivered }
  billing.order("ORD-1042"): { total: 745, refunded: 0 }

cases:
  - name: solving a ticket
    call: desk.update_ticket
    args: { id: "17", status: solved }
    cases:
      - name: is allowed once the parcel has arrived
        expect: allow
      - name: is allowed when it is about no order
        facts:
          desk.ticket("17"): { order_id: null }
        expect: allow
      - name: is denied while the carrier has an exception
        facts:
          desk.shipment("ORD-1042"): { status: exception }
        expect: deny
        rules: [open-exception-stays-open]
      - name: is denied when the shipment cannot be read
        unreadable: [desk.shipment]
        expect: deny
        errors: [open-exception-stays-open]

  - name: tickets cannot be deleted
    call: desk.delete_ticket
    args: { id: "17" }
    expect: hidden

  - name: a refund
    call: billing.refund
    args: { order_id: ORD-1042, amount: 50 }
    cases:
      - name: of up to 50 runs at once
        expect: allow
        rules: [small-refunds]
      - name: above 50 waits for one approver
        args: { amount: 50.01 }
        expect: hold
        quorum: 1
      - name: above 500 waits for two people from finance
        args: { amount: 500.01 }
        expect: hold
        approvers: [finance]
        quorum: 2
      - name: of more than is left is denied
        facts:
          billing.order("ORD-1042"): { refunded: 700 }
        expect: deny
        rules: [no-more-than-was-paid]
        message: Only 45 USD
      - name: waits once the day's budget is spent
        used: { refund-budget: 1990 }
        expect: hold
        rules: [refund-budget]

  - name: a run about a customer
    subject: { customer_id: CUS-7 }
    cases:
      - name: passes with their ticket on hold
        facts:
          desk.tickets_of("CUS-7"): [{ id: "17", status: hold }]
        expect: met
      - name: fails with their ticket still open
        facts:
          desk.tickets_of("CUS-7"): [{ id: "17", status: open }]
        expect: unmet
        rules: [no-ticket-left-untouched]
