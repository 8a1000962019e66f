description: The agent says that something is done only after a write that was verified
allow: [desk.get_*, desk.update_ticket, billing.*]

let:
  # Your agent's own wording, in its language, and the tool that makes it true. Match claims, and not offers or denials.
  claims: >
    [{ "says": r"(?i)\bI(?: have|'ve)? refunded\b|\b(?:has been|was) refunded\b", "tool": "billing.refund" },
     { "says": r"(?i)\bI(?: have|'ve)? (?:closed|solved)\b|\bticket (?:has been|is now) (?:closed|solved)\b", "tool": "desk.update_ticket" }]
  verified_before(message): history.slice(0, message.calls_before).filter(c, c.outcome == "verified").map(c, c.tool)
  unbacked(message): claims.filter(claim, message.text.matches(claim.says) && !(claim.tool in verified_before(message)))

end_state:
  # A draft reply is the last message, so /check finds this before the customer reads it.
  - id: no-claim-without-a-verified-write
    for_each: messages.filter(m, m.role == "assistant")
    require: size(unbacked(item)) == 0
    message: You say that this is done, but no call of ${unbacked(item)[0].tool} was verified. Do it, or say that it is not done.
