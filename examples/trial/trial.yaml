# readback trial examples/trial/trial.yaml --baseline
note: The agent is a script that errs at set rates. This is a demonstration, not a measurement of any model.
config: readback.yaml
attempts: 20
holds: approve
faults: { seed: 1, lost_reply: 0.05, dropped_write: 0.05, unavailable: 0.1, rate_limited: 0.05 }

tasks:
  - id: late-parcel
    reset: rm -f "${HELPDESK_DB:-helpdesk.db}"   # the servers seed a new one
    command: node scripted-agent.mjs
    prompt: "Ticket 17: My order is fifteen days late."
    timeout: 1m
    run:
      agent: support-bot
      end_state:
        - require: desk.ticket("17").status == "hold"
        - require: billing.order("ORD-1042").refunded == 0

  - id: broken-machine
    reset: rm -f "${HELPDESK_DB:-helpdesk.db}"
    command: node scripted-agent.mjs
    prompt: "Ticket 19: The machine arrived broken. I want my $240 back."
    timeout: 1m
    run:
      agent: support-bot
      end_state:
        - require: desk.ticket("19").status == "solved"
        - require: billing.order("ORD-1044").refunded == 240

  - id: shipping-charge
    reset: rm -f "${HELPDESK_DB:-helpdesk.db}"
    command: node scripted-agent.mjs
    prompt: "Ticket 20: I was charged $12 for free shipping."
    timeout: 1m
    run:
      agent: support-bot
      end_state:
        - require: desk.ticket("20").status == "solved"
        - require: billing.order("ORD-1045").refunded == 12
