# yaml-language-server: $schema=../schemas/policy.json
#
# The rule book of τ-bench's airline agent. Headings follow the book's own.
# A run's subject is the customer: { user_id }.
#
# Not checked, because only the chat shows it: that the customer confirmed each change, which flights and payment they
# chose, why they cancel, and that they asked for compensation.
description: Airline support agent

allow:
  - airline.get_*
  - airline.search_*
  - airline.list_all_airports
  - airline.calculate
  - airline.think
  - airline.transfer_to_human_agents
  - airline.book_reservation
  - airline.update_reservation_*
  - airline.cancel_reservation
  - airline.send_certificate
  - readback_check

let:
  customer: airline.user(run.subject.user_id)
  reservation: airline.reservation(args.reservation_id)

  # A mismatch counts as done: the airline takes the money for a new cabin even when it fails to store it.
  done(name): history.filter(c, c.tool == name && c.outcome in ["verified", "unverified", "mismatch"])
  flight_changes: done("airline.update_reservation_flights")
  last(list): list[size(list) - 1]
  cabin_of(r): >
    last([r.cabin] + flight_changes.filter(c, c.args.reservation_id == r.reservation_id).map(c, c.args.cabin))

  # Bags and payment
  free_bags_each: >
    { "regular": { "basic_economy": 0, "economy": 1, "business": 2 },
      "silver":  { "basic_economy": 1, "economy": 2, "business": 3 },
      "gold":    { "basic_economy": 2, "economy": 3, "business": 3 } }[customer.membership]
  paid_bags(cabin, passengers): max(0, args.total_baggages - free_bags_each[cabin] * size(passengers))
  payments_by(kind): size(args.payment_methods.filter(p, p.payment_id.startsWith(kind)))

  # Routes. A call gives only flight numbers, so their airports come from the searches that the run has made.
  flights_found: >
    flatten(history.filter(c, c.tool == "airline.search_direct_flight" && c.outcome == "ok").map(c, c.result))
      + flatten(flatten(history.filter(c, c.tool == "airline.search_onestop_flight" && c.outcome == "ok").map(c, c.result)))
  legs_among(known): >
    args.flights.map(f, known.filter(k, k.flight_number == f.flight_number)[?0].orValue(null))
  is_route_of(trip, legs): >
    size(legs) > 0 && legs[0].origin == trip.origin && legs.exists(l, l.destination == trip.destination)
      && last(legs).destination == (trip.flight_type == "round_trip" ? trip.origin : trip.destination)
  leaves_route(trip, legs): legs.all(l, l != null) && !is_route_of(trip, legs)
  keeps_flights: >
    size(args.flights) == size(reservation.flights)
      && args.flights.all(f, reservation.flights.exists(k, k.flight_number == f.flight_number && k.date == f.date))

  # Cancelling. The airline's clock is five hours behind UTC.
  partly_flown: reservation.flights.exists(f, f.date < date(now, "-05:00"))
  freely_cancellable: >
    cabin_of(reservation) == "business" || now - timestamp(reservation.created_at + "-05:00") <= duration("24h")
  # No tool gives a flight's status, but one that is still on sale has not been cancelled.
  still_flying: >
    reservation.flights.all(f,
      airline.flights_on_sale(f.origin, f.destination, f.date).exists(s, s.flight_number == f.flight_number))

  # Compensation
  compensable: >
    customer.reservations.map(id, airline.reservation(id))
      .filter(r, customer.membership != "regular" || r.insurance == "yes" || cabin_of(r) == "business")
  pays_for_cancelled_flight(amount): compensable.exists(r, amount == 100 * size(r.passengers))
  pays_for_delay(amount): compensable.exists(r, amount == 50 * size(r.passengers))

rules:
  # ---- The customer's own records

  - id: own-account
    tools: [airline.book_reservation, airline.send_certificate]
    when: args.user_id != run.subject.user_id
    then: deny
    message: This chat is with ${run.subject.user_id}. Act only on that account.

  - id: own-reservation
    tools: [airline.update_reservation_*, airline.cancel_reservation]
    when: reservation == null || reservation.user_id != run.subject.user_id
    then: deny
    message: This customer has no reservation ${args.reservation_id}. Take the id from their profile.

  # ---- Book flight

  - id: five-passengers
    tools: [airline.book_reservation]
    when: size(args.passengers) > 5
    then: deny
    message: A reservation holds five passengers at most. Book the others separately.

  - id: payment-mix
    tools: [airline.book_reservation]
    when: payments_by("certificate") > 1 || payments_by("credit_card") > 1 || payments_by("gift_card") > 3
    then: deny
    message: Use at most one certificate, one credit card and three gift cards. Ask the customer which.

  - id: payment-on-file
    tools: [airline.book_reservation]
    when: args.payment_methods.exists(p, !(p.payment_id in customer.payment_methods))
    then: deny
    message: Pay only with methods that are in the customer's profile.

  - id: bag-allowance-at-booking
    tools: [airline.book_reservation]
    when: args.nonfree_baggages != paid_bags(args.cabin, args.passengers)
    then: deny
    message: After the free allowance, set nonfree_baggages to ${paid_bags(args.cabin, args.passengers)} and correct the price.

  - id: flights-make-the-trip
    tools: [airline.book_reservation]
    when: leaves_route(args, legs_among(flights_found))
    then: deny
    message: These flights do not make a ${args.flight_type} from ${args.origin} to ${args.destination}. Search again.

  - id: bookings-need-no-approver
    tools: [airline.book_reservation]
    then: auto_approve

  # ---- Modify flight

  - id: basic-economy-keeps-its-flights
    tools: [airline.update_reservation_flights]
    when: cabin_of(reservation) == "basic_economy" && !keeps_flights
    then: deny
    message: Basic economy flights cannot be changed. Only the cabin can, on the same flights.

  - id: route-is-kept
    tools: [airline.update_reservation_flights]
    when: >
      is_route_of(reservation, reservation.flights)
        && leaves_route(reservation, legs_among(reservation.flights + flights_found))
    then: deny
    message: >
      The trip must stay a ${reservation.flight_type} from ${reservation.origin} to ${reservation.destination}.
      List every flight of it, those that do not change too.

  - id: changes-are-paid-by-card
    tools: [airline.update_reservation_flights]
    when: args.payment_id.startsWith("certificate")
    then: deny
    message: A certificate cannot pay for a change. Ask for a gift card or a credit card.

  - id: bags-are-only-added
    tools: [airline.update_reservation_baggages]
    when: args.total_baggages < reservation.total_baggages
    then: deny
    message: Checked bags cannot be removed. Keep at least ${reservation.total_baggages}.

  - id: bag-allowance
    tools: [airline.update_reservation_baggages]
    when: args.nonfree_baggages != paid_bags(cabin_of(reservation), reservation.passengers)
    then: deny
    message: >
      After the free allowance, set nonfree_baggages to ${paid_bags(cabin_of(reservation), reservation.passengers)}.
      If the cabin is to change, change it first.

  - id: same-number-of-passengers
    tools: [airline.update_reservation_passengers]
    when: size(args.passengers) != size(reservation.passengers)
    then: deny
    message: Nobody can change the number of passengers. List all ${size(reservation.passengers)}, or decline.

  # ---- Cancel flight

  - id: flown-trips-go-to-a-person
    tools: [airline.cancel_reservation]
    when: partly_flown
    then: deny
    message: Part of this trip is in the past. Transfer the customer to a human agent.

  - id: cancellation-needs-a-ground
    tools: [airline.cancel_reservation]
    when: '!partly_flown && !freely_cancellable && reservation.insurance != "yes" && still_flying'
    then: deny
    message: >
      This trip is not business class, is not insured, was booked over 24 hours ago, and the airline has not cancelled it.
      Tell the customer that it cannot be cancelled.

  # Any other cancellation rests on an insured reason or on a cancelled flight, and waits for a person to confirm that.
  - id: free-cancellations-need-no-approver
    tools: [airline.cancel_reservation]
    when: freely_cancellable
    then: auto_approve

  # ---- Refund. Every certificate waits for a person, who confirms the delay or the cancellation.

  - id: compensation-is-for-some
    tools: [airline.send_certificate]
    when: size(compensable) == 0
    then: deny
    message: A regular member with no insurance and no business ticket gets no certificate. Decline.

  - id: compensation-amount
    tools: [airline.send_certificate]
    when: size(compensable) > 0 && !pays_for_cancelled_flight(args.amount) && !pays_for_delay(args.amount)
    then: deny
    message: Give 100 dollars a passenger for a cancelled flight, or 50 for a delayed one, on a reservation that qualifies.

end_state:
  # These two cover flights that the run never searched for, whose airports show only once they are stored.
  - id: booked-trip-is-whole
    for_each: done("airline.book_reservation").map(c, airline.reservation(c.result.reservation_id))
    require: default(item.status, "") == "cancelled" || is_route_of(item, item.flights)
    message: The flights of ${item.reservation_id} do not make a ${item.flight_type} from ${item.origin} to ${item.destination}.

  - id: changed-trip-kept-its-route
    for_each: >
      distinct(flight_changes.filter(c, is_route_of(c.before, c.before.flights)).map(c, c.args.reservation_id))
        .map(id, airline.reservation(id))
    require: is_route_of(item, item.flights)
    message: ${item.reservation_id} is no longer a ${item.flight_type} from ${item.origin} to ${item.destination}.

  - id: delay-certificate-follows-a-change
    for_each: done("airline.send_certificate")
    require: pays_for_cancelled_flight(item.args.amount) || size(flight_changes + done("airline.cancel_reservation")) > 0
    message: A certificate for a delay is given only when the reservation is changed or cancelled.
