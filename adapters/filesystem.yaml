# yaml-language-server: $schema=../schemas/adapter.json
description: Files, through @modelcontextprotocol/server-filesystem

defaults: { settle: 0s }

# A success is always a map, so a file's own text is never taken for one of these.
errors:
  - when: type(result) == string && result.matches("^(ENOENT|Parent directory does not exist)")
    class: not_found
  - when: type(result) == string && result.matches("^(Access denied|EACCES|EPERM|EROFS)")
    class: unauthorized
  - when: type(result) == string && result.matches("^(EEXIST|EISDIR|ENOTDIR|ENOTEMPTY|EXDEV|Destination already exists|Could not find exact match)")
    class: precondition_failed

lookups:
  file(path): { tool: read_text_file, args: { path: "${path}" } }
  root():
    tool: list_allowed_directories
    select: result.content.split("\n")[1]
  entry(path):
    tool: get_file_info
    args: { path: "${path}" }
    select: >
      { "kind": result.content.contains("isDirectory: true") ? "directory" : "file",
        "bytes": int(result.content.find_all("[0-9]+")[0]) }

let:
  # The server takes a relative path to be under its first directory.
  absolute(path): 'path.matches("^([/~]|[A-Za-z]:)") ? path : root() + "/" + path'
  unix(text): text.replace("\r\n", "\n")
  squeezed(text): text.find_all("\\S+").join(" ")
  overlap(a, b): 'a.find_all("\\S+").exists(word, b.contains(word)) || b.find_all("\\S+").exists(word, a.contains(word))'
  # What edit_file makes of a text: each edit replaces the first match. Null if one matches only loosely.
  edited(text): 'size(args.edits) > 16 ? null : four(four(four(four(unix(text), 0), 4), 8), 12)'
  four(text, n): one(one(one(one(text, n), n + 1), n + 2), n + 3)
  one(text, n): >
    text == null || n >= size(args.edits) ? text
    : replaced(text, unix(args.edits[n].oldText), unix(args.edits[n].newText))
  replaced(text, old, new): 'old == "" ? new + text : text.contains(old) ? text.split(old, 2).join(new) : null'

tools:
  read_file: { effect: read }
  read_text_file: { effect: read }
  read_media_file: { effect: read }
  read_multiple_files: { effect: read }
  list_directory: { effect: read }
  list_directory_with_sizes: { effect: read }
  directory_tree: { effect: read }
  search_files: { effect: read }
  get_file_info: { effect: read }
  list_allowed_directories: { effect: read }

  write_file:
    effect: write
    idempotent: true
    summary: Write ${args.path}
    lock: absolute(args.path)
    verify:
      - read: file(args.path)
        expect: { content: "${args.content}" }
    undo: &old_text
      # The server cannot delete a new file, and cannot write back bytes that were not UTF-8.
      when: before != null && !before.content.contains("\uFFFD")
      tool: write_file
      args: { path: "${args.path}", content: "${before.content}" }

  edit_file:
    - when: args.dryRun
      effect: read
    - effect: write
      summary: Edit ${args.path}
      lock: absolute(args.path)
      unchecked: [dryRun]
      undo: *old_text
      verify:
        - when: file(args.path) != null && edited(file(args.path).content) != null
          read: file(args.path)
          expect: { content: "${edited(before.content)}" }
        # The server also matches lines that differ in indentation, and then indents the new text by rules of its own.
        - when: file(args.path) != null && edited(file(args.path).content) == null
          read: file(args.path)
          require: >
            after.content != before.content
            && cel.bind(text, squeezed(after.content), text.contains(squeezed(args.edits[size(args.edits) - 1].newText))
              && args.edits.all(edit, text.contains(squeezed(edit.newText))
                || args.edits.exists(other, other != edit && overlap(other.oldText, edit.newText))))

  create_directory:
    effect: write
    idempotent: true
    summary: Create the directory ${args.path}
    lock: absolute(args.path)
    verify:
      - read: entry(args.path)
        expect: { kind: directory }

  move_file:
    effect: irreversible   # the server marks it destructive, and some of its versions overwrite the destination
    summary: Move ${args.source} to ${args.destination}
    lock: "[absolute(args.source), absolute(args.destination)]"
    undo: { tool: move_file, args: { source: "${args.destination}", destination: "${args.source}" } }
    verify:
      - read: entry(args.source)
        require: before != null && after == null
      - read: entry(args.destination)
        require: before == null && after != null
      # This ends the rechecks of earlier writes to the old path. A large file is not worth reading for that.
      - when: entry(args.source) != null && entry(args.source).kind == "file" && entry(args.source).bytes <= 1000000
        read: file(args.source)
        gone: true
