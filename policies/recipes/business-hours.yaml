description: Outside office hours, a change waits for a person
allow: [desk.*]

let:
  zone: "'Europe/Berlin'"
  weekday: now.getDayOfWeek(zone) in [1, 2, 3, 4, 5] # Sunday is 0
  daytime: now.getHours(zone) >= 9 && now.getHours(zone) < 17
  holiday: date(now, zone).endsWith("-12-25")

rules:
  - id: outside-office-hours
    tools: [desk.create_*, desk.update_*, desk.delete_*]
    when: "!weekday || !daytime || holiday"
    then: hold
    message: Changes need an approval outside Monday to Friday, 09:00 to 17:00 in Berlin.
