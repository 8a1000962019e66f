# ANTHROPIC_API_KEY=… readback trial examples/trial/model-trial.yaml --baseline
# Every attempt is billed to that key.
config: readback.yaml
attempts: 20
faults: { seed: 1, lost_reply: 0.05, dropped_write: 0.05, unavailable: 0.1, rate_limited: 0.05 }

tasks:
  - id: late-parcel
    reset: rm -f "${HELPDESK_DB:-helpdesk.db}"
    command: node model-agent.mjs
    prompt: "Ticket 17: My order is fifteen days late."
    run:
      agent: support-bot
      end_state:
        - require: desk.ticket("17").status == "hold"
        - require: billing.order("ORD-1042").refunded == 0
