# yaml-language-server: $schema=../schemas/policy.json
description: A starter for upstreams named github and github-api. The agent works on branches of its own, and a person merges.

allow:
  - github.get_me
  - github.get_commit
  - github.get_file_contents
  - github.get_label
  - github.issue_read
  - github.pull_request_read
  - github.list_branches
  - github.list_commits
  - github.list_issues
  - github.list_pull_requests
  - github.search_code
  - github.search_issues
  - github.search_pull_requests

  - github.issue_write
  - github.add_issue_comment
  - github.create_branch
  - github.create_or_update_file
  - github.push_files
  - github.delete_file
  - github.create_pull_request
  - github.update_pull_request
  - github.merge_pull_request

let:
  repository: github_api.repository(args.owner, args.repo)
  branch: github_api.branch(args.owner, args.repo, args.branch)
  paths: 'tool == "github.push_files" ? args.files.map(f, f.path) : [args.path]'

rules:
  - id: own-branches-only
    tools: [github.create_or_update_file, github.push_files, github.delete_file]
    when: branch == null || branch.protected || args.branch.matches("^(refs|heads)/") || args.branch == repository.default_branch
    then: deny
    message: The branch ${args.branch} is protected, the default or missing. Create a branch, and open a pull request.

  - id: workflow-changes
    tools: [github.create_or_update_file, github.push_files, github.delete_file]
    when: paths.exists(path, path.matches("(?i)(^|/)\\.github(/|$)"))
    then: hold
    message: A workflow runs as soon as it is pushed, with the repository's secrets.

  - id: writing-in-public
    tools: [github.issue_write, github.add_issue_comment, github.create_*, github.update_pull_request, github.push_files]
    when: default(repository.private, true) == false
    then: hold
    message: Anyone can read ${args.owner}/${args.repo}. See that this holds nothing from a private repository.

limits:
  - id: runaway-github-writes
    tools: [github.issue_write, github.add_issue_comment, github.create_*, github.update_*, github.push_files, github.delete_file]
    max: 100
    per: 1h
    by: agent.id
    then: hold
