# An Adaptive Card for a Teams workflow that starts with "When a Teams webhook request is received".
#
#   channels:
#     team: { webhook: "${TEAMS_WEBHOOK_URL}", template: teams }
#
# Teams reads a TextBlock and a FactSet as Markdown, so whatever an agent wrote goes into a TextRun, which it does not.
type: message
attachments:
  - contentType: application/vnd.microsoft.card.adaptive
    content:
      $schema: http://adaptivecards.io/schemas/adaptive-card.json
      type: AdaptiveCard
      version: "1.4"
      body:
        - type: TextBlock
          weight: Bolder
          wrap: true
          text: '${type.startsWith("approval") ? "A hold" : "An incident"} is ${data.status}'
        - type: RichTextBlock
          inlines:
            - type: TextRun
              text: "${size(data.summary) > 2000 ? data.summary.substring(0, 2000) + '…' : data.summary}"
        - type: RichTextBlock
          inlines:
            - type: TextRun
              isSubtle: true
              text: '${has(data.agent) ? data.agent : "Readback"}: ${has(data.tool) ? data.tool : data.id}'
      actions:
        - type: Action.OpenUrl
          title: Open in Readback
          url: ${data.url}
