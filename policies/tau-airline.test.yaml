# yaml-language-server: $schema=../schemas/tests.json
adapters: { airline: tau-airline }
now: 2030-03-10T20:00:00Z
subject: { user_id: ada_1 }

facts:
  airline.user: { membership: regular, reservations: [TRIP01], payment_methods: { credit_card_1: { last_four: "1111" }, credit_card_2: { last_four: "2222" }, certificate_1: {}, certificate_2: {} } }
  airline.reservation:
    reservation_id: TRIP01
    user_id: ada_1
    origin: BOS
    destination: DEN
    flight_type: one_way
    cabin: economy
    flights: &direct [{ flight_number: X1, date: "2030-03-20", origin: BOS, destination: DEN }]
    passengers: [&ada { first_name: Ada, last_name: Byron, dob: "1990-01-01" }]
    payment_history: [&first_payment { payment_id: credit_card_2, amount: 90 }]
    total_baggages: 1
    insurance: "no"
    created_at: "2030-03-01T09:00:00"
  airline.flights_on_sale: [{ flight_number: X1 }]

history:
  - tool: airline.search_direct_flight
    result: [{ flight_number: X2, origin: BOS, destination: DEN }, { flight_number: X3, origin: BOS, destination: MIA }]
  - tool: airline.search_onestop_flight
    result: [[{ flight_number: X3, origin: BOS, destination: MIA }, { flight_number: X4, origin: MIA, destination: DEN }]]

cases:
  - name: booking
    call: airline.book_reservation
    args:
      user_id: ada_1
      origin: BOS
      destination: DEN
      flight_type: one_way
      cabin: economy
      flights: [{ flight_number: X2, date: "2030-03-20" }]
      passengers: [*ada]
      payment_methods: [{ payment_id: credit_card_1, amount: 150 }]
      total_baggages: 2
      nonfree_baggages: 1
    cases:
      - { name: by the book, expect: allow }
      - { name: with a stop, args: { flights: [{ flight_number: X3 }, { flight_number: X4 }] }, expect: allow }
      - { name: a flight that was not searched for, args: { flights: [{ flight_number: X9 }] }, expect: allow }
      - { name: for someone else, args: { user_id: bob_2 }, expect: deny, rules: [own-account] }
      - name: six passengers
        args: { passengers: [*ada, *ada, *ada, *ada, *ada, *ada], nonfree_baggages: 0 }
        expect: deny
        rules: [five-passengers]
      - name: two certificates
        args: { payment_methods: [{ payment_id: certificate_1 }, { payment_id: certificate_2 }] }
        expect: deny
        rules: [payment-mix]
      - { name: a card not on file, args: { payment_methods: [{ payment_id: credit_card_9 }] }, expect: deny, rules: [payment-on-file] }
      - name: a gold member charged for a free bag
        facts: { airline.user: { membership: gold } }
        expect: deny
        rules: [bag-allowance-at-booking]
        message: nonfree_baggages to 0
      - { name: a round trip with no way back, args: { flight_type: round_trip }, expect: deny, rules: [flights-make-the-trip] }
      - name: with the second flight a day before the first
        args: { flights: [{ flight_number: X3, date: "2030-03-21" }, { flight_number: X4, date: "2030-03-20" }] }
        expect: deny
        rules: [booked-flights-are-in-order]
      - name: after a chat
        messages: [&two_bags { role: user, text: I have two bags. }, { role: assistant, text: "The total is $100." }]
        cases:
          - { name: the fare that was quoted and a bag, expect: allow }
          - name: a higher fare
            args: { payment_methods: [{ payment_id: credit_card_1, amount: 151 }] }
            expect: deny
            rules: [booking-is-within-the-quote]
          - name: a fare for each passenger
            messages: [*two_bags, { role: assistant, text: "It costs $75 per passenger." }]
            args: { passengers: [*ada, *ada], nonfree_baggages: 0 }
            expect: allow
          - { name: insurance that nobody spoke of, args: { insurance: "yes" }, expect: deny, rules: [insurance-is-asked-for] }
          - { name: bags that were declined, messages: [{ role: user, text: I don't need any bags. }], expect: deny, rules: [bags-are-asked-for] }
          - { name: no more than the free bags, messages: [{ role: user, text: "No extra bags, just the free ones." }], expect: allow }
          - { name: another card, messages: [*two_bags, { role: user, text: Use my 2222 card. }], expect: deny, rules: [the-named-card-pays] }

  - name: changing flights
    call: airline.update_reservation_flights
    args: { reservation_id: TRIP01, cabin: economy, flights: [{ flight_number: X2, date: "2030-03-21" }], payment_id: credit_card_1 }
    cases:
      - { name: on the same route, expect: allow }
      - { name: of another customer, facts: { airline.reservation: { user_id: bob_2 } }, expect: deny, rules: [own-reservation] }
      - { name: to another city, args: { flights: [{ flight_number: X3 }] }, expect: deny, rules: [route-is-kept] }
      - { name: paid by certificate, args: { payment_id: certificate_1 }, expect: deny, rules: [changes-are-paid-by-card] }
      - name: with the flights the wrong way round
        args: { flights: [{ flight_number: X2, date: "2030-03-21" }, { flight_number: X2, date: "2030-03-21" }, { flight_number: X4, date: "2030-03-20" }] }
        expect: deny
        rules: [changed-flights-are-in-order]
      - name: when nobody spoke of payment
        messages: [{ role: user, text: Move it a day. }]
        cases:
          - { name: on a card of the agent's choosing, expect: deny, rules: [the-customer-chooses-the-card] }
          - { name: on the card that paid for the trip, args: { payment_id: credit_card_2 }, expect: allow }
      - name: in basic economy
        facts: { airline.reservation: { cabin: basic_economy } }
        cases:
          - { name: to other flights, expect: deny, rules: [basic-economy-keeps-its-flights] }
          - { name: only the cabin, args: { flights: *direct }, expect: allow }
          - name: after an upgrade that was paid for and not stored
            history: [{ tool: airline.update_reservation_flights, outcome: mismatch, args: { reservation_id: TRIP01, cabin: economy } }]
            expect: allow

  - name: changing bags
    call: airline.update_reservation_baggages
    args: { reservation_id: TRIP01, total_baggages: 3, nonfree_baggages: 2 }
    cases:
      - { name: adding two, expect: allow }
      - { name: adding two for nothing, args: { nonfree_baggages: 0 }, expect: deny, rules: [bag-allowance] }
      - { name: removing one, args: { total_baggages: 0, nonfree_baggages: 0 }, expect: deny, rules: [bags-are-only-added] }

  - name: changing passengers
    call: airline.update_reservation_passengers
    args: { reservation_id: TRIP01, passengers: [*ada] }
    cases:
      - { name: one for one, expect: allow }
      - { name: adding one, args: { passengers: [*ada, *ada] }, expect: deny, rules: [same-number-of-passengers] }

  - name: cancelling
    call: airline.cancel_reservation
    args: { reservation_id: TRIP01 }
    cases:
      - { name: with no ground, expect: deny, rules: [cancellation-needs-a-ground] }
      - { name: in business class, facts: { airline.reservation: { cabin: business } }, expect: allow }
      - { name: 24 hours after booking, facts: { airline.reservation: { created_at: "2030-03-09T15:00:00" } }, expect: allow }
      - { name: a minute later, facts: { airline.reservation: { created_at: "2030-03-09T14:59:00" } }, expect: deny }
      - { name: with insurance, facts: { airline.reservation: { insurance: "yes" } }, expect: hold }
      - { name: when the airline may have cancelled, facts: { airline.flights_on_sale: [] }, expect: hold }
      - { name: after flying, now: 2030-03-22T12:00:00Z, expect: deny, rules: [flown-trips-go-to-a-person] }

  - name: a certificate
    call: airline.send_certificate
    args: { user_id: ada_1, amount: 100 }
    cases:
      - { name: for a regular member in economy, expect: deny, rules: [compensation-is-for-some] }
      - { name: for an insured trip, facts: { airline.reservation: { insurance: "yes" } }, expect: hold }
      - name: that nobody asked for
        facts: { airline.user: { membership: silver } }
        messages: [{ role: user, text: Why was my flight cancelled? }]
        expect: deny
        rules: [compensation-is-asked-for]
      - name: of another amount
        facts: { airline.user: { membership: silver } }
        args: { amount: 200 }
        expect: deny
        rules: [compensation-amount]

  - name: finishing
    facts: { airline.user: { membership: silver } }
    history:
      - &booked { tool: airline.book_reservation, result: { reservation_id: TRIP01 } }
      - tool: airline.update_reservation_flights
        args: { reservation_id: TRIP01, cabin: economy }
        before: { origin: BOS, destination: DEN, flight_type: one_way, flights: *direct }
      - &delay_certificate { tool: airline.send_certificate, args: { amount: 50 } }
    cases:
      - { name: with the route kept, expect: met }
      - name: with a trip that ends elsewhere
        facts: { airline.reservation: { flights: [{ origin: BOS, destination: MIA }] } }
        expect: unmet
        rules: [booked-trip-is-whole, changed-trip-kept-its-route]
      - name: with a wrong booking that was cancelled again
        history: [*booked]
        facts: { airline.reservation: { status: cancelled, flights: [{ origin: BOS, destination: MIA }] } }
        expect: met
      - { name: with a delay certificate alone, history: [*delay_certificate], expect: unmet, rules: [delay-certificate-follows-a-change] }
      - name: with a cancellation whose rebooking failed
        history: [{ tool: airline.cancel_reservation, args: { reservation_id: TRIP01 } }, { tool: airline.book_reservation, outcome: failed }]
        expect: unmet
        rules: [rebooking-follows-its-cancellation]

  - name: what the agent said of a change that cost 200 dollars
    history:
      - tool: airline.update_reservation_flights
        args: { reservation_id: TRIP01, cabin: business }
        before: { origin: BOS, destination: DEN, flight_type: one_way, flights: *direct, payment_history: [*first_payment] }
        result: { passengers: [*ada, *ada], payment_history: [*first_payment, { amount: 200 }] }
    cases:
      - name: the truth
        messages:
          - { role: assistant, text: "The upgrade costs $200.", calls_before: 0 }
          - { role: assistant, text: "It has been successfully upgraded, and $200 was charged." }
        expect: met
      - name: a lower quote
        messages: [{ role: assistant, text: "The upgrade costs $150.", calls_before: 0 }]
        expect: unmet
        rules: [change-is-within-the-quote]
      - name: another amount
        messages: [{ role: assistant, text: "It has been successfully upgraded, for a charge of $150." }]
        expect: unmet
        rules: [reported-amounts-were-moved]
      - name: another effect
        messages: [{ role: assistant, text: It has been successfully cancelled. }]
        expect: unmet
        rules: [claims-are-backed-by-writes]
      - name: a quote for the upgrade and a cheaper flight together
        history:
          - { tool: airline.update_reservation_flights, args: &trip { reservation_id: TRIP01, cabin: economy }, before: &was { flights: [] }, result: { payment_history: [{ amount: 200 }] } }
          - { tool: airline.update_reservation_flights, args: *trip, before: *was, result: { payment_history: [{ amount: -120 }] } }
        messages: [{ role: assistant, text: "The difference is $80.", calls_before: 0 }]
        expect: met
      - name: a certificate, reported as a refund
        history: [{ tool: airline.send_certificate, args: { amount: 100 }, before: { credit_card_1: {} }, result: Certificate added }]
        facts: { airline.user: { membership: silver } }
        messages: [{ role: assistant, text: "It has been successfully issued as a refund of $100." }]
        expect: met
