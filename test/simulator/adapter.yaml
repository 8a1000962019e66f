description: A small bank with one tool for each way in which a write can be checked

defaults: { settle: 1s, repeat_window: 40s }

errors:
  - { when: has(result.error) && result.error == "E_DECLINED", class: precondition_failed }

lookups:
  block(id): { tool: get, args: { account: "${id}", part: block }, select: result.value }
  account(id): { tool: get, args: { account: "${id}", part: profile }, select: result.value }
  credit(id): { tool: get, args: { account: "${id}", part: credit }, select: result.value }
  card(id): { tool: get, args: { account: "${id}", part: card }, select: result.value }
  refunds(id): { tool: get, args: { account: "${id}", part: refunds }, select: result.value }
  charges(id): { tool: get, args: { account: "${id}", part: charges }, select: result.value }
  tickets(id): { tool: get, args: { account: "${id}", part: tickets }, select: result.value }
  comments(id): { tool: get, args: { account: "${id}", part: comments }, select: result.value }

tools:
  get: { effect: read }
  set_status:
    effect: write
    idempotent: true
    recheck: [3s, 15s]
    verify:
      - read: account(args.account)
        expect: { status: "${args.status}", limit: "${args.amount}" }
  add_credit:
    effect: write
    verify:
      - { read: credit(args.account), require: after.amount == before.amount + args.amount }
  refund:
    effect: irreversible
    verify:
      - { read: refunds(args.account), adds: { note: "${args.note}", amount: "${args.amount}" } }
  charge:
    effect: write
    idempotency_key: key
    verify:
      - { read: charges(args.account), adds: { note: "${args.note}", amount: "${args.amount}" } }
  delete_card:
    effect: irreversible
    idempotent: true
    verify:
      - { read: card(args.account), gone: true }
  open_ticket:
    effect: write
    lock: args.account
    verify:
      - read: tickets(args.account).filter(t, t.id == result.id)
        expect: [{ amount: "${args.amount}" }]
  add_comment:
    effect: write
    verify:
      - { read: comments(args.account), adds: { id: "${result.id}", amount: "${args.amount}" } }
  send_email: { effect: irreversible, verify: none, lock: args.account }
