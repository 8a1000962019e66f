# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named gitlab. The agent works on branches of its own, and a person merges.

allow:
  - gitlab.whoami
  - gitlab.get_project
  - gitlab.list_projects
  - gitlab.list_project_members
  - gitlab.list_labels
  - gitlab.get_issue
  - gitlab.list_issues
  - gitlab.list_issue_discussions
  - gitlab.get_merge_request*
  - gitlab.list_merge_request*
  - gitlab.mr_discussions
  - gitlab.get_branch*
  - gitlab.list_branches
  - gitlab.get_commit*
  - gitlab.list_commit*
  - gitlab.get_file_*
  - gitlab.get_repository_tree

  - gitlab.create_issue
  - gitlab.update_issue
  - gitlab.create_note
  - gitlab.create_issue_note
  - gitlab.create_merge_request_note
  - gitlab.create_merge_request_thread
  - gitlab.create_merge_request_discussion_note
  - gitlab.create_branch
  - gitlab.create_or_update_file
  - gitlab.push_files
  - gitlab.create_merge_request
  - gitlab.update_merge_request
  - gitlab.merge_merge_request

let:
  given(name): default(args[?name].orValue(null), "")
  branch: gitlab.branch(args.project_id, args.branch)
  paths: 'flatten((tool == "gitlab.push_files" ? args.files : [args]).map(f, [f.file_path, default(f.previous_path, "")]))'

rules:
  - id: no-quick-actions
    tools: [gitlab.create_*, gitlab.update_*]
    when: '["description", "body"].exists(name, given(name).replace("\r", "").matches(r"(?im)^\s*/[a-z_]+(\s|$)"))'
    then: deny
    message: GitLab would run a line that starts like /close as a command. Use the tool for it, or put the word in backticks.

  - id: own-branches-only
    tools: [gitlab.create_or_update_file, gitlab.push_files]
    when: branch == null || branch.default || branch.protected
    then: deny
    message: The branch ${args.branch} is protected, the default or missing. Create a branch, and open a merge request.

  - id: pipeline-changes
    tools: [gitlab.create_or_update_file, gitlab.push_files]
    when: paths.exists(path, path.matches("(^|/)(\\.gitlab-ci\\.yml$|\\.gitlab/)"))
    then: hold
    message: A pipeline runs as soon as it is pushed, with the project's variables.

  - id: draft-by-title
    tools: [gitlab.create_merge_request, gitlab.update_merge_request]
    when: args.draft == true && !given("title").matches("(?i)^(draft:|\\[draft\\]|\\(draft\\))")
    then: deny
    message: 'GitLab ignores the argument draft. Give a title that starts with "Draft: ".'

  - id: making-an-issue-public
    tools: [gitlab.update_issue]
    when: args.confidential == false && default(gitlab.issue(args.project_id, args.issue_iid).confidential, false)
    then: hold
    message: This shows a confidential issue to everyone who can see the project.

  - id: merge-what-was-approved
    tools: [gitlab.merge_merge_request]
    when: given("sha") == "" || given("merge_request_iid") == ""
    then: deny
    message: Give merge_request_iid and the sha of its head, so that the approval covers those commits and no later ones.

limits:
  - id: runaway-gitlab-writes
    tools: [gitlab.create_*, gitlab.update_*, gitlab.push_files]
    max: 100
    per: 1h
    by: agent.id
    then: hold
