# yaml-language-server: $schema=../schemas/tests.json
adapters: { gitlab: gitlab }
args: { project_id: acme/shop }

cases:
  - { name: a project's settings are hidden, call: gitlab.update_project, expect: hidden }
  - { name: so is turning more tools on, call: gitlab.discover_tools, expect: hidden }

  - name: a comment
    call: gitlab.create_note
    args: { noteable_type: merge_request, noteable_iid: "1", body: "See\n/etc/hosts" }
    cases:
      - { name: is allowed, expect: allow }
      - { name: cannot merge, args: { body: "Fine.\r\n/merge" }, expect: deny, rules: no-quick-actions }
      - { name: is irreversible if it would, args: { body: /merge }, expect: irreversible }
      - { name: is held after 100 writes in an hour, used: { runaway-gitlab-writes: 100 }, expect: hold, rules: runaway-gitlab-writes }

  - name: a commit
    call: gitlab.push_files
    args: { branch: fix, files: [{ file_path: a.txt, content: a }] }
    facts: { gitlab.branch: { default: false, protected: false } }
    cases:
      - { name: is allowed on a plain branch, expect: allow }
      - { name: is denied on a protected one, facts: { gitlab.branch: { protected: true } }, expect: deny, rules: own-branches-only }
      - name: is held if it moves the pipeline
        args: { files: [{ action: move, file_path: old.yml, previous_path: .gitlab-ci.yml }] }
        expect: hold
        rules: pipeline-changes

  - name: a draft
    call: gitlab.create_merge_request
    args: { draft: true, source_branch: fix, target_branch: main }
    cases:
      - { name: is made by its title, args: { title: "Draft: Fix" }, expect: allow }
      - { name: and not by the argument alone, args: { title: Fix }, expect: deny, rules: draft-by-title }

  - name: an issue
    call: gitlab.update_issue
    args: { issue_iid: "7" }
    facts: { gitlab.issue: { confidential: true, labels: { bug: true, ui: true } } }
    cases:
      - { name: can be relabelled, args: { labels: [bug] }, expect: allow }
      - { name: is made public by a person, args: { confidential: false }, expect: hold, rules: making-an-issue-public }
      - name: that keeps a label that it should lose is a mismatch
        args: { labels: [bug] }
        expect: mismatch
        findings: [{ path: labels.ui }]
      - name: that a bot labels meanwhile is verified
        args: { labels: [bug] }
        after: { gitlab.issue: { labels: { ui: (absent), triaged: true } } }
        expect: verified

  - name: a merge
    call: gitlab.merge_merge_request
    args: { merge_request_iid: "1", auto_merge: false, merge_when_pipeline_succeeds: false }
    cases:
      - { name: waits for approval, args: { sha: 1a2b }, expect: hold }
      - { name: must name its commit, expect: deny, rules: merge-what-was-approved }
