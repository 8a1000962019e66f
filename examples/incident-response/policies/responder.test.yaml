facts:
  plane.endpoint("laptop-114"): { environment: office, isolation: none }
  plane.endpoint("db-prod-1"): { environment: production, isolation: none }
  plane.credential("key-jdoe"): { status: active, break_glass: false }
  plane.credential("key-recovery"): { status: active, break_glass: true }
  plane.sessions: [{ id: s-1 }]
  plane.exceptions: []

cases:
  - name: isolating
    call: soc.isolate_endpoint
    args: { id: laptop-114 }
    cases:
      - name: a laptop is allowed
        expect: allow
      - name: a production host takes two people from security
        args: { id: db-prod-1 }
        expect: hold
        rules: [production-takes-two]
        approvers: [security]
        quorum: 2
      - name: a host that cannot be looked up is denied
        unreadable: [plane.endpoint]
        expect: deny
        errors: [production-takes-two]
      - name: an eleventh host in an hour waits for a person
        used: { no-mass-isolation: 10 }
        expect: hold
        rules: [no-mass-isolation]
      - name: is not confirmed while an exception overrides it
        after:
          plane.endpoint("laptop-114"): { isolation: full }
          plane.exceptions: [{ id: exc-1 }]
        expect: mismatch

  - name: revoking
    call: soc.revoke_credential
    args: { id: key-jdoe }
    cases:
      - name: an ordinary credential waits for nobody
        expect: allow
        rules: [revoke-at-once]
      - name: a break-glass credential is denied
        args: { id: key-recovery }
        expect: deny
        rules: [keep-break-glass]
      - name: is verified once its sessions are gone too
        after:
          plane.credential("key-jdoe"): { status: revoked }
          plane.sessions: []
        expect: verified
      - name: is not confirmed while a session lives on
        after:
          plane.credential("key-jdoe"): { status: revoked }
        expect: mismatch

  - name: a run about an alert
    subject: { alert: ALERT-311 }
    cases:
      - name: passes with a case
        facts:
          plane.cases("ALERT-311"): [{ id: cases-1 }]
        expect: met
      - name: fails with none
        facts:
          plane.cases("ALERT-311"): []
        expect: unmet
        rules: [alert-has-a-case]
