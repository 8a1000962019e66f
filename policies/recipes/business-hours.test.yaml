adapters:
  desk: ../../examples/helpdesk/adapters/desk.yaml
call: desk.update_ticket
args: { id: "17", status: hold }

cases:
  - { name: nine on a summer morning, now: 2025-07-02T07:00:00Z, expect: allow }
  - { name: the same instant in winter is eight, now: 2025-01-08T07:00:00Z, expect: hold }
  - { name: the last minute of the day, now: 2025-07-02T16:59:00+02:00, expect: allow }
  - { name: five o'clock, now: 2025-07-02T17:00:00+02:00, expect: hold, rules: [outside-office-hours] }
  - { name: Saturday noon, now: 2025-07-05T12:00:00+02:00, expect: hold }
  - { name: Christmas on a Thursday, now: 2025-12-25T12:00:00+01:00, expect: hold }

  - name: reading is allowed at night
    now: 2025-07-02T01:00:00Z
    call: desk.get_ticket
    expect: allow
