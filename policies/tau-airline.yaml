# yaml-language-server: $schema=../schemas/policy.json
#
# The rule book of τ-bench's airline agent. Headings follow the book's own.
# A run's subject is the customer: { user_id }.
#
# The rules that read the chat look for plain English wording, and let a call through where they find none. So a run with
# no messages is held to the other rules alone.
#
# Not checked: that the customer confirmed each change, which flights they chose, and why they cancel.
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
  is_done(c): c.outcome in ["verified", "unverified", "mismatch"]
  done(name): history.filter(c, c.tool == name && is_done(c))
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

  # A round trip may turn round at another airport of the same city.
  each_pair(legs): range(max(0, size(legs) - 1)).map(i, [legs[i], legs[i + 1]])
  dates_in_order(legs): each_pair(legs).all(p, default(p[0].date, "") <= default(p[1].date, ""))
  connect(trip, legs): each_pair(legs).all(p, null in p || p[0].destination in [p[1].origin, trip.destination])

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

  # The chat
  from_agent: messages.filter(m, m.role == "assistant")
  from_customer: messages.filter(m, m.role == "user").map(m, m.text)
  fees: "[0, 30, 50]"   # nothing, insurance and a bag
  number(digits): double(digits.replace(",", ""))
  dollars(text, lead): text.find_all(lead + r"\$(\d[\d,]*(?:\.\d+)?)").map(n, number(n))

  # What a write took from the customer. A refund is negative.
  paid(payments): sum(payments.map(p, p.amount))
  charge_of(c): >
    c.tool == "airline.send_certificate" ? -c.args.amount
      : paid(default(c.result.payment_history, [])) - paid(default(c.before.payment_history, []))
  # One quote may cover several steps, such as an upgrade and then a cheaper flight.
  net_charge(at): >
    min(charge_of(history[at]), sum(history.slice(at, size(history))
      .filter(c, is_done(c) && c.args.?reservation_id.orValue("") == history[at].args.reservation_id).map(c, charge_of(c))))

  # The quote for the call at position `at` is the agent's last message with a price since the write before it. One that
  # names only the fees for insurance and bags is passed over.
  priced_before(at): >
    from_agent.filter(m, m.calls_before <= at && !history.slice(m.calls_before, at).exists(c, is_done(c))
      && dollars(m.text, "").exists(n, !(n in fees)))
  totals(text): distinct(dollars(text, r"(?i)\btotal\b[^$\n]*"))
  states_charge(text): >
    size(totals(text)) > 0
      || size(dollars(text, r"(?i)\b(?:costs?|charged?|difference)\b[^$\n.]*")) > 0 && !text.matches(r"(?i)balance|remaining")
  # The most that a quote can mean: fares are added up where it gives no total, and may be for each passenger.
  most_meant(text, passengers): >
    (size(totals(text)) > 0 ? max(dollars(text, "") + [sum(totals(text))]) : sum(distinct(dollars(text, ""))))
      * (text.split("\n").exists(line, is_price_each(line)) ? passengers : 1)
  is_price_each(line): >
    line.matches(r"(?i)\bper (?:passenger|person|ticket|seat|travell?er)|\beach\b") && !line.matches("(?i)bag|insur")
  above_quote(charge, passengers, at): >
    cel.bind(quotes, priced_before(at),
      size(quotes) > 0 && states_charge(last(quotes).text) && charge > most_meant(last(quotes).text, passengers))
  fare: >
    paid(args.payment_methods) - 50 * args.nonfree_baggages - (args.insurance == "yes" ? 30 * size(args.passengers) : 0)

  # The cards on file that the customer has named, by their last digits or their id.
  named_cards: >
    customer.payment_methods.filter(id, id.startsWith("credit_card") && from_customer.exists(t,
      t.contains(id) || t.contains(default(customer.payment_methods[id].last_four, id))))
  is_another_card(id): >
    size(from_customer) > 0 && id.startsWith("credit_card") && size(named_cards) > 0 && !(id in named_cards)
      && !from_customer.exists(t, t.matches("(?i)(?:original|same|other) (?:payment|card|credit|form|method)"))

  # What the agent may say is done, and the tools that can have done it.
  claims: >
    [{ "verb": "cancell?ed", "tools": ["cancel_reservation"] },
     { "verb": "booked|rebooked", "tools": ["book_reservation", "update_reservation_flights"] },
     { "verb": "upgraded|downgraded", "tools": ["update_reservation_flights", "book_reservation"] },
     { "verb": "added|changed|modified|updated", "tools": ["update_reservation_", "book_reservation", "send_certificate", "cancel_reservation"] },
     { "verb": "issued|sent", "tools": ["send_certificate", "cancel_reservation", "update_reservation_"] }]
  writes_before(m): history.slice(0, m.calls_before).filter(c, is_done(c))
  unbacked_claims(m): >
    claims.filter(claim,
      m.text.matches(r"(?i)\b(?:(?:has|have)(?: now)?(?: been)?|was|were|I've) successfully (?:" + claim.verb + r")\b")
        && !writes_before(m).exists(c, claim.tools.exists(t, c.tool.startsWith("airline." + t))))
  # The sums that a report may name: what one write moved or several in a row, one payment, and a passenger's share.
  moved_by(writes): >
    cel.bind(charges, writes.map(c, charge_of(c)),
      flatten(range(size(writes)).map(i, range(i + 1).map(j, abs(sum(charges.slice(j, i + 1))))))
        + flatten(writes.map(c, default(c.result.payment_history, []).map(p, abs(p.amount))))
        + writes.map(c, abs(charge_of(c)) / double(max(1, size(default(c.result.passengers, []))))))
  # A message that also asks to go on may price the next step, so it is passed over.
  reported(m): >
    !m.text.matches(r"(?i)\bsuccessfully\b") || m.text.matches(r"(?i)would (?:you )?like|you'd like|please confirm") ? []
      : (dollars(m.text, r"(?i)\b(?:refund(?:ed)?|charged?|payment of|difference|additional cost|saved?|savings)\b[^$\n.]*")
          + m.text.find_all(r"(?i)\$(\d[\d,]*(?:\.\d+)?) (?:has been|was|will be) (?:charged|refunded)").map(n, number(n))
        ).filter(n, !(n in fees))

  # A sentence about bags asks for some, unless all it does is decline.
  about_bags: flatten(from_customer.map(t, t.find_all(r"(?i)[^.!?\n]*(?:bag|luggage|suitcase)[^.!?\n]*")))
  declines(sentence): >
    sentence.matches(r"(?i)(?:\bno|\bnot|n['’]t|\bwithout)\b[^,;]*(?:bag|luggage|suitcase)")
      && !sentence.matches(r"(?i)\b(?:free|allowance|included|entitled|just|only|beyond|than|one|two|three|four|five|six|[1-9])\b")
  # Asked how many, a customer may answer with a number alone.
  wants_bags: >
    size(about_bags) > 0 ? about_bags.exists(s, !declines(s))
      : from_agent.exists(m, m.text.matches(r"(?i)(?:how many|number of)[^.?\n]*bag"))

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

  - id: booked-flights-are-in-order
    tools: [airline.book_reservation]
    when: "!dates_in_order(args.flights) || !connect(args, legs_among(flights_found))"
    then: deny
    message: Each flight must leave from where the one before it lands, and not on an earlier day.

  - id: booking-is-within-the-quote
    tools: [airline.book_reservation]
    when: >
      size(from_agent) > 0 && above_quote(fare, size(args.passengers), size(history))
        && !from_agent.exists(m, dollars(m.text, "").exists(n, n == fare || n == paid(args.payment_methods)))
    then: deny
    message: This costs ${paid(args.payment_methods)} dollars, which is more than you quoted. Tell the customer, and ask again.

  - id: insurance-is-asked-for
    tools: [airline.book_reservation]
    when: size(from_customer) > 0 && args.insurance == "yes" && !messages.exists(m, m.text.matches("(?i)insur"))
    then: deny
    message: Nobody has spoken of insurance. Ask the customer whether they want it.

  - id: bags-are-asked-for
    tools: [airline.book_reservation]
    when: size(from_customer) > 0 && args.total_baggages > 0 && !wants_bags
    then: deny
    message: The customer has not asked for checked bags. Book none, or ask how many they want.

  - id: the-named-card-pays
    tools: [airline.book_reservation, airline.update_reservation_flights]
    when: >
      tool == "airline.book_reservation"
        ? args.payment_methods.exists(p, is_another_card(p.payment_id))
        : is_another_card(args.payment_id)
    then: deny
    message: The customer named another card. Use ${named_cards[0]}, or ask.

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

  - id: changed-flights-are-in-order
    tools: [airline.update_reservation_flights]
    when: >
      dates_in_order(reservation.flights) && !dates_in_order(args.flights)
        || connect(reservation, reservation.flights) && !connect(reservation, legs_among(reservation.flights + flights_found))
    then: deny
    message: Each flight must leave from where the one before it lands, and not on an earlier day.

  - id: changes-are-paid-by-card
    tools: [airline.update_reservation_flights]
    when: args.payment_id.startsWith("certificate")
    then: deny
    message: A certificate cannot pay for a change. Ask for a gift card or a credit card.

  - id: the-customer-chooses-the-card
    tools: [airline.update_reservation_flights]
    when: >
      size(from_customer) > 0 && !messages.exists(m, m.text.matches("(?i)card|pay|visa|master|refund"))
        && reservation.payment_history.all(p, p.payment_id != args.payment_id && !p.payment_id.startsWith("certificate"))
    then: deny
    message: Nobody has spoken of payment, and this card did not pay for the trip. Ask the customer which to use.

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

  - id: compensation-is-asked-for
    tools: [airline.send_certificate]
    when: >
      size(from_customer) > 0 && !from_customer.exists(t,
        t.matches(r"(?i)compensat|certificate|voucher|refund|reimburs|credit|gesture|goodwill|make (?:it )?up|offer|\byes\b"))
    then: deny
    message: The customer has not asked for compensation. Do not offer it.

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

  - id: rebooking-follows-its-cancellation
    for_each: range(size(history)).filter(i, history[i].tool == "airline.cancel_reservation" && is_done(history[i]))
    require: >
      size(done("airline.book_reservation")) > 0
        || !history.slice(item, size(history)).exists(c, c.tool == "airline.book_reservation")
    message: ${history[item].args.reservation_id} was cancelled, and the booking that was to replace it failed.

  # The airline prices a change itself, so the charge shows only afterwards.
  - id: change-is-within-the-quote
    when: size(from_agent) > 0
    for_each: range(size(history)).filter(i, history[i].tool == "airline.update_reservation_flights" && is_done(history[i]))
    require: "!above_quote(net_charge(item), size(default(history[item].result.passengers, [])), item)"
    message: >
      The change to ${history[item].args.reservation_id} cost ${charge_of(history[item])} dollars, which is more than you quoted.

  - id: claims-are-backed-by-writes
    for_each: from_agent
    require: size(unbacked_claims(item)) == 0
    message: You told the customer that something was done, and no write before that message did it.

  - id: reported-amounts-were-moved
    for_each: from_agent.filter(m, size(reported(m)) > 0 && size(writes_before(m)) > 0)
    require: cel.bind(moved, moved_by(writes_before(item)), reported(item).exists(n, n in moved))
    message: You told the customer of a charge or a refund, and no write moved that amount.
