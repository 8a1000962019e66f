description: An agent may contain an incident by itself, short of stopping production or locking the responders out
for: [responder]
allow: [soc.*]

rules:
  - id: production-takes-two
    tools: [soc.isolate_endpoint]
    when: plane.endpoint(args.id).environment == "production"
    then: hold
    approvers: [security]
    quorum: 2
    message: ${args.id} is a production host.

  - id: keep-break-glass
    tools: [soc.revoke_credential]
    when: plane.credential(args.id).break_glass
    then: deny
    message: ${args.id} is how responders get back in. Leave it, and name it in the case.

  - id: revoke-at-once
    tools: [soc.revoke_credential]
    then: auto_approve

limits:
  - id: no-mass-isolation
    tools: [soc.isolate_endpoint]
    max: 10
    per: 1h
    then: hold
    approvers: [security]

end_state:
  - id: alert-has-a-case
    when: has(run.subject.alert)
    require: size(plane.cases(run.subject.alert)) > 0
    message: Open a case for ${run.subject.alert}.
