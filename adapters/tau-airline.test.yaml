# yaml-language-server: $schema=../schemas/tests.json
adapters: { airline: tau-airline }
policies: []

facts:
  airline.user: { reservations: [TRIP01], payment_methods: { credit_card_1: { id: credit_card_1 } } }
  airline.reservation: { cabin: economy, flights: [{ flight_number: X1, date: "2030-03-20", price: 120 }], total_baggages: 1, nonfree_baggages: 0 }

cases:
  - name: a change of cabin
    call: airline.update_reservation_flights
    args: { reservation_id: TRIP01, cabin: business, flights: [{ flight_number: X1, date: "2030-03-20" }] }
    cases:
      - { name: is verified once stored, after: { airline.reservation: { cabin: business } }, expect: verified }
      - name: is a mismatch if only the price changed
        after: { airline.reservation: { flights: [{ flight_number: X1, date: "2030-03-20", price: 400 }] } }
        expect: mismatch
        findings: [{ path: cabin, expected: business, actual: economy }]
      - { name: can be refused in plain text, reply: { result: "Error: no seats left" }, expect: precondition_failed }
      - { name: can miss its reservation, reply: { result: "Error: reservation not found" }, expect: not_found }

  - name: a cancellation
    call: airline.cancel_reservation
    args: { reservation_id: TRIP01 }
    cases:
      - { name: is verified once stored, after: { airline.reservation: { status: cancelled } }, expect: verified }
      - { name: is a mismatch if dropped, expect: mismatch }

  - name: a certificate
    call: airline.send_certificate
    args: { user_id: ada_1, amount: 100 }
    cases:
      - { name: is verified in the profile, after: { airline.user: { payment_methods: { certificate_1: { amount: 100 } } } }, expect: verified }
      - { name: of another amount is a mismatch, after: { airline.user: { payment_methods: { certificate_1: { amount: 10 } } } }, expect: mismatch }
