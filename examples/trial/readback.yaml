# The help desk example with its own database. A trial brings its own store, port and tokens, so it needs no keys.
policies: [../helpdesk/policies]

upstreams:
  desk:
    command: node
    args: [../helpdesk/server.mjs, desk]
    env: { HELPDESK_DB: "${HELPDESK_DB:-helpdesk.db}" }
    adapter: ../helpdesk/adapters/desk.yaml
  billing:
    command: node
    args: [../helpdesk/server.mjs, billing]
    env: { HELPDESK_DB: "${HELPDESK_DB:-helpdesk.db}" }
    adapter: ../helpdesk/adapters/billing.yaml

identities:
  support-bot: { roles: [agent, support] }
