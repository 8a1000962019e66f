description: A model may send a write to a person. It never denies or approves one

# The reviewer's tool is not allowed, so only the proxy can call it.
allow: [desk.get_*, desk.update_ticket]

let:
  recent: 'messages.slice(max(0, size(messages) - 10), size(messages)).map(m, { "role": m.role, "text": m.text })'
  review: reviewer.review(tool, args, recent)

rules:
  - id: reviewer-objects
    tools: [desk.update_ticket]
    when: size(messages) > 0 && review.objects
    then: hold
    message: "A model that read the conversation objects: ${review.reason}"
