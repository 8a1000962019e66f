# yaml-language-server: $schema=../schemas/tests.json
adapters: { github: github, github-api: github-api }
args: { owner: acme, repo: shop }
facts:
  github-api.repository: { default_branch: main, private: true }

cases:
  - { name: reviews are hidden, call: github.pull_request_review_write, expect: hidden }
  - { name: a merge waits for approval, call: github.merge_pull_request, args: { pullNumber: 1 }, expect: hold }

  - name: a comment
    call: github.add_issue_comment
    args: { issue_number: 1, body: Seen. }
    cases:
      - { name: is allowed in private, expect: allow }
      - { name: is held in public, facts: { github-api.repository: { private: false } }, expect: hold, rules: writing-in-public }
      - { name: is held after 100 writes in an hour, used: { runaway-github-writes: 100 }, expect: hold, rules: runaway-github-writes }

  - name: a commit
    call: github.push_files
    args: { branch: fix, files: [{ path: a.txt, content: a }] }
    facts: { github-api.branch: { protected: false } }
    cases:
      - { name: is allowed on a plain branch, expect: allow }
      - { name: is denied on the default one, args: { branch: main }, expect: deny, rules: own-branches-only }
      - { name: by any spelling, args: { branch: refs/heads/main }, expect: deny, rules: own-branches-only }
      - { name: is denied on a protected one, facts: { github-api.branch: { protected: true } }, expect: deny, rules: own-branches-only }
      - name: is held if it touches a workflow
        args: { files: [{ path: .github/workflows/ci.yml, content: a }] }
        expect: hold
        rules: workflow-changes

  - name: labels that GitHub drops without a word, for want of push access, are a mismatch
    call: github.issue_write
    args: { method: update, issue_number: 1, title: New, labels: [Bug] }
    facts: { github-api.issue: { title: Old, labels: {} } }
    after: { github-api.issue: { title: New } }
    expect: mismatch
    findings: [{ kind: wrong_value, path: labels.bug }]

  - name: an error
    call: github.issue_read
    cases:
      - name: for a missing issue
        reply: { error: "failed to get issue: GET https://api.github.com/repos/acme/shop/issues/503: 404 Not Found []" }
        expect: not_found
      - name: for a token without the right
        reply: { error: "failed to get issue: GET https://api.github.com/repos/acme/shop/issues/404: 403 Resource not accessible by personal access token []" }
        expect: unauthorized
      - name: for a rate limit, which is also a 403
        reply: { error: "failed to get issue: GET https://api.github.com/repos/acme/shop/issues/1: 403 API rate limit exceeded for user ID 1. [rate reset in 2m]" }
        expect: rate_limited
