listen: 127.0.0.1:${PORT:-8750}
store: ${READBACK_STORE:-./readback.db}
policies: [policies]

upstreams:
  desk:
    command: node
    args: [server.mjs, desk]
    env: { HELPDESK_DB: "${HELPDESK_DB:-helpdesk.db}" }
    adapter: adapters/desk.yaml
  billing:
    command: node
    args: [server.mjs, billing]
    env: { HELPDESK_DB: "${HELPDESK_DB:-helpdesk.db}" }
    adapter: adapters/billing.yaml
    timeout: 10s

identities:
  support-bot: { key: "${BOT_KEY}", roles: [agent, support] }
  workflow: { key: "${WORKFLOW_KEY}", roles: [orchestrator] }
  oncall: { key: "${ONCALL_KEY}", roles: [approver, finance] }
  controller: { key: "${CONTROLLER_KEY}", roles: [approver, finance] }

approvals: { wait: 40s, expire: 24h }
