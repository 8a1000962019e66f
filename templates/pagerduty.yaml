# PagerDuty's Events API v2. A hold or an incident triggers an alert, and its end resolves that alert.
#
#   channels:
#     pager:
#       webhook: https://events.pagerduty.com/v2/enqueue
#       template: pagerduty
#       headers: { X-Routing-Key: "${PAGERDUTY_ROUTING_KEY}" }
routing_key: '${"x-routing-key" in headers ? headers["x-routing-key"] : ""}'
event_action: '${type in ["approval.requested", "incident.opened"] ? "trigger" : "resolve"}'
# The incidents of one outage share an alert.
dedup_key: "${has(data.outage) ? data.outage.id : data.id}"
client: Readback
client_url: ${data.url}
links:
  - href: ${data.url}
    text: Open in Readback
payload:
  # PagerDuty takes at most 1,024 characters.
  summary: "${size(data.summary) > 250 ? data.summary.substring(0, 250) + '…' : data.summary}"
  source: readback
  severity: '${type.startsWith("incident") ? "error" : "warning"}'
  timestamp: ${timestamp}
  class: ${type}
  component: '${has(data.tool) ? data.tool : "run"}'
  custom_details:
    id: ${data.id}
    status: ${data.status}
    summary: ${data.summary}
    agent: '${has(data.agent) ? data.agent : ""}'
