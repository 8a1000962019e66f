description: The bank's writes that can be undone, and those that are deferred

defaults: { settle: 1s, repeat_window: 40s }

errors:
  - { when: has(result.error) && result.error == "E_DECLINED", class: precondition_failed }

lookups:
  block(id): { tool: get, args: { account: "${id}", part: block }, select: result.value }
  account(id): { tool: get, args: { account: "${id}", part: profile }, select: result.value }
  credit(id): { tool: get, args: { account: "${id}", part: credit }, select: result.value }
  refunds(id): { tool: get, args: { account: "${id}", part: refunds }, select: result.value }
  charges(id): { tool: get, args: { account: "${id}", part: charges }, select: result.value }

tools:
  get: { effect: read }
  set_status:
    effect: write
    idempotent: true
    recheck: [3s]
    verify:
      - read: account(args.account)
        expect: { status: "${args.status}", limit: "${args.amount}" }
    undo:
      tool: set_status
      args: { account: "${args.account}", status: "${before.status}", amount: "${before.limit}", note: "undo ${args.note}" }
  add_credit:
    effect: write
    verify:
      - { read: credit(args.account), require: after.amount == before.amount + args.amount }
    undo:
      tool: add_credit
      args: { account: "${args.account}", amount: "${before.amount - after.amount}", note: "undo ${args.note}" }
  refund:
    effect: irreversible
    verify:
      - { read: refunds(args.account), adds: { note: "${args.note}", amount: "${args.amount}" } }
  charge:
    effect: write
    idempotency_key: key
    verify:
      - { read: charges(args.account), adds: { note: "${args.note}", amount: "${args.amount}" } }
