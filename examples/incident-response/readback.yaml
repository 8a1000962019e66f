listen: 127.0.0.1:${PORT:-8750}
store: ${READBACK_STORE:-./readback.db}
policies: [policies]

upstreams:
  soc:                                       # the tools that act
    command: node
    args: [server.mjs]
    env: { PLANE_URL: "${PLANE_URL}", PLANE_TOKEN: "${PLANE_WRITE_TOKEN}" }
    adapter: adapters/soc.yaml
  plane:                                     # the witness: the same API, read directly with a token that cannot write
    http: ${PLANE_URL}
    headers: { Authorization: "Bearer ${PLANE_READ_TOKEN}" }
    adapter: adapters/plane.yaml

identities:
  responder-bot: { key: "${BOT_KEY}", roles: [agent, responder] }
  playbook: { key: "${PLAYBOOK_KEY}", roles: [orchestrator] }
  soc-lead: { key: "${SOC_LEAD_KEY}", roles: [approver, security] }
  oncall: { key: "${ONCALL_KEY}", roles: [approver, security] }

approvals: { wait: 40s, expire: 1h }
