description: A model that compares a call with the conversation

lookups:
  review(name, given, said):
    tool: review_call
    args: { tool: "${name}", args: "${given}", messages: "${said}" }

tools:
  review_call: { effect: read }
