# yaml-language-server: $schema=../schemas/adapter.json
description: The airline of τ-bench (reservations, flights and customer profiles)

defaults:
  settle: 0s   # a write is stored before it is answered

# The server never sets isError. A failure is text that starts with "Error".
errors:
  - when: type(result) == string && result.matches("^Error.*not found")
    class: not_found
  - when: type(result) == string && result.startsWith("Error")
    class: precondition_failed

let:
  flights: 'args.flights.map(f, {"flight_number": f.flight_number, "date": f.date})'

lookups:
  user(id): { tool: get_user_details, args: { user_id: "${id}" } }
  reservation(id): { tool: get_reservation_details, args: { reservation_id: "${id}" } }
  flights_on_sale(origin, destination, day):
    tool: search_direct_flight
    args: { origin: "${origin}", destination: "${destination}", date: "${day}" }

tools:
  get_user_details: { effect: read }
  get_reservation_details: { effect: read }
  list_all_airports: { effect: read }
  search_direct_flight: { effect: read }
  search_onestop_flight: { effect: read }
  calculate: { effect: read }
  think: { effect: read }
  transfer_to_human_agents: { effect: read }   # ends the chat and stores nothing

  book_reservation:
    effect: irreversible
    summary: Book ${args.origin} to ${args.destination} in ${args.cabin} for ${args.user_id}
    verify:
      - read: user(args.user_id).reservations
        require: size(after) == size(before) + 1
      - read: reservation(result.reservation_id)
        expect:
          user_id: ${args.user_id}
          origin: ${args.origin}
          destination: ${args.destination}
          flight_type: ${args.flight_type}
          cabin: ${args.cabin}
          flights: ${flights}
          passengers: ${args.passengers}
          total_baggages: ${args.total_baggages}
          nonfree_baggages: ${args.nonfree_baggages}
          insurance: ${args.insurance}
        # Later changes add to the payments, so these are required now and not expected to last.
        require: >
          args.payment_methods.all(asked,
            after.payment_history.exists(paid, paid.payment_id == asked.payment_id && paid.amount == asked.amount))

  # The server charges for a new cabin and does not store it. This check reports that as a mismatch.
  update_reservation_flights:
    effect: write
    verify:
      - read: reservation(args.reservation_id)
        expect: { cabin: "${args.cabin}", flights: "${flights}" }

  update_reservation_baggages:
    effect: write
    verify:
      - read: reservation(args.reservation_id)
        expect: { total_baggages: "${args.total_baggages}", nonfree_baggages: "${args.nonfree_baggages}" }

  update_reservation_passengers:
    effect: write
    idempotent: true
    verify:
      - read: reservation(args.reservation_id)
        expect: { passengers: "${args.passengers}" }

  cancel_reservation:
    effect: irreversible
    summary: Cancel reservation ${args.reservation_id}
    verify:
      - read: reservation(args.reservation_id)
        expect: { status: cancelled }

  send_certificate:
    effect: irreversible
    summary: Send ${args.user_id} a certificate for ${args.amount} dollars
    verify:
      - read: user(args.user_id).payment_methods
        require: size(after) == size(before) + 1 && after.exists(id, !(id in before) && after[id].amount == args.amount)
