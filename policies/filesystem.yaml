# yaml-language-server: $schema=../schemas/policy.json
description: A starter for an upstream named filesystem. Copy it, and make it yours.

allow:
  - filesystem.read_text_file
  - filesystem.read_media_file
  - filesystem.read_multiple_files
  - filesystem.list_*
  - filesystem.directory_tree
  - filesystem.search_files
  - filesystem.get_file_info
  - filesystem.write_file
  - filesystem.edit_file
  - filesystem.create_directory
  - filesystem.move_file

# These go by a path's spelling. A link that is already in the folder can give a file another name.
let:
  paths: 'has(args.paths) ? args.paths : has(args.source) ? [args.source, args.destination] : [args.path]'
  is_secret(path): path.matches("(?i)(^|[/\\\\])(\\.env(\\.[^/\\\\]*)?|\\.ssh|\\.aws|\\.gnupg|\\.netrc|\\.npmrc|[^/\\\\]*\\.pem)([/\\\\]|$)")
  is_in_git(path): path.matches("(?i)(^|[/\\\\])\\.git([/\\\\]|$)")

rules:
  - id: no-credentials
    tools: [filesystem.read_*, filesystem.write_file, filesystem.edit_file, filesystem.move_file]
    when: paths.exists(p, is_secret(p))
    then: deny
    message: Files that hold credentials are off limits. Ask the user for what you need from them.

  - id: leave-git-alone
    tools: [filesystem.write_file, filesystem.edit_file, filesystem.create_directory, filesystem.move_file]
    when: paths.exists(p, is_in_git(p))
    then: deny
    message: Nothing under .git may be changed, because Git runs what it finds there.

  - id: emptying-a-file
    tools: [filesystem.write_file]
    when: args.content == "" && filesystem.file(args.path).?content.orValue("") != ""
    then: warn
    message: This empties ${args.path}.

limits:
  - id: runaway-writes
    tools: [filesystem.write_file, filesystem.edit_file]
    max: 500
    per: 1h
    by: agent.id
    then: hold
