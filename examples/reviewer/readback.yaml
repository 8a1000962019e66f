listen: 127.0.0.1:${PORT:-8750}
store: ${READBACK_STORE:-./readback.db}
policies: [policies]

upstreams:
  desk:
    command: node
    args: [../helpdesk/server.mjs, desk]
    env: { HELPDESK_DB: "${HELPDESK_DB:-helpdesk.db}" }
    adapter: ../helpdesk/adapters/desk.yaml
  reviewer:
    command: node
    args: [server.mjs]
    env:
      MODEL: ${MODEL}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-https://api.anthropic.com}
    adapter: adapters/reviewer.yaml

identities:
  support-bot: { key: "${BOT_KEY}", roles: [agent, support] }
  workflow: { key: "${WORKFLOW_KEY}", roles: [orchestrator] }
  oncall: { key: "${ONCALL_KEY}", roles: [approver] }
