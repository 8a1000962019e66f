description: Once a run has read text that an outsider wrote, a person sees whatever it sends out
allow: [desk.get_*, desk.search_tickets, mail.send]

let:
  # Customers write tickets, and a ticket can hold instructions for the model.
  untrusted: "['desk.get_ticket', 'desk.search_tickets']"
  # A failed read counts too, since an error can quote the record.
  exposures: history.filter(c, c.tool in untrusted && c.outcome in ["ok", "failed"])

rules:
  - id: mail-goes-out
    tools: [mail.send]
    then: auto_approve

  # A hold beats an auto_approve. List every tool that can carry data out, a web fetch included.
  - id: outbound-after-untrusted
    tools: [mail.send]
    when: size(exposures) > 0
    then: hold
    message: This run has read outside text through ${exposures[0].tool}. Check the recipient and what is sent.
