description: The customer is never charged more than the last price that the agent quoted
allow: [shop.charge]

let:
  prices(text): text.find_all(r"\$(\d[\d,]*(?:\.\d+)?)").map(n, double(n.replace(",", "")))
  # Only what the agent said counts, and only once the customer has had a chance to answer it.
  quotes: >
    range(size(messages))
      .filter(i, messages[i].role == "assistant" && messages.slice(i, size(messages)).exists(m, m.role == "user"))
      .map(i, prices(messages[i].text)).filter(found, size(found) > 0)
  # A message that lists parts and their total has the total as its largest price.
  quoted: max(quotes[size(quotes) - 1])

rules:
  - id: no-charge-above-the-quote
    tools: [shop.charge]
    when: size(quotes) > 0 && args.amount > quoted
    then: deny
    message: You quoted ${quoted} USD. Tell the customer the new price, and wait for their answer.

  # A charge with no quote waits for a person, because a tool that no adapter describes is irreversible.
  - id: quoted-charges
    tools: [shop.charge]
    when: size(quotes) > 0 && args.amount <= quoted
    then: auto_approve
