description: Containment tools. Each is read back from the control plane, not from the server that acted.

# The first recheck is this soon so that the example can show one.
defaults: { settle: 1s, recheck: [3s, 5m, 1h] }

let:
  # A record, so that `expect` can test its fields: `expect` is rechecked later, and `require` is not.
  overrides(id): '{"conflicting_exceptions": size(plane.exceptions(id))}'
  logins(id): '{"live_sessions": size(plane.sessions(id))}'

tools:
  list_exceptions: { effect: read }

  isolate_endpoint:
    effect: write
    idempotent: true
    summary: Isolate ${args.id} from the network
    settle: 10s                              # the API accepts at once; the host's sensor acts later
    verify:
      - read: plane.endpoint(args.id)
        expect: { isolation: full }
        may_change: []
      - read: overrides(args.id)
        expect: { conflicting_exceptions: 0 }

  revoke_credential:
    effect: irreversible
    idempotent: true
    summary: Revoke ${args.id} and end its sessions
    verify:
      - read: plane.credential(args.id)
        expect: { status: revoked }
      - read: logins(args.id)
        expect: { live_sessions: 0 }
      - read: overrides(args.id)
        expect: { conflicting_exceptions: 0 }

  close_firewall_rule:
    effect: write
    idempotent: true
    verify:
      - read: plane.rule(args.id)
        expect: { action: deny }
        may_change: []
      - read: overrides(args.id)
        expect: { conflicting_exceptions: 0 }

  remove_exception:
    effect: write
    idempotent: true
    verify:
      - { read: plane.exception(args.id), gone: true }

  open_case:
    effect: write
    verify:
      - read: plane.cases(args.alert)
        adds: { title: "${args.title}" }
