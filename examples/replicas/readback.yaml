# The help desk behind two replicas, for compose.yaml. Both read this file.
listen: ${HOST:-127.0.0.1}:${PORT:-8750}
public_url: http://localhost:8750
store: ${READBACK_STORE}
policies: [../helpdesk/policies]
audit: { key_file: "${DATA}/audit.pem" }

upstreams:
  desk:
    command: node
    args: [../helpdesk/server.mjs, desk]
    env: { HELPDESK_DB: "${DATA}/helpdesk.db" }
    adapter: ../helpdesk/adapters/desk.yaml
  billing:
    command: node
    args: [../helpdesk/server.mjs, billing]
    env: { HELPDESK_DB: "${DATA}/helpdesk.db" }
    adapter: ../helpdesk/adapters/billing.yaml

identities:
  support-bot: { key: "${BOT_KEY}", roles: [agent, support] }
  workflow: { key: "${WORKFLOW_KEY}", roles: [orchestrator] }
  oncall: { key: "${ONCALL_KEY}", roles: [approver, finance] }
  controller: { key: "${CONTROLLER_KEY}", roles: [approver, finance] }
