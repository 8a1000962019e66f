# yaml-language-server: $schema=../schemas/tests.json
adapters: { filesystem: filesystem }

cases:
  - { name: an ordinary file can be read, call: filesystem.read_text_file, args: { path: src/environment.ts }, expect: allow }
  - { name: the deprecated read_file is hidden, call: filesystem.read_file, args: { path: a.txt }, expect: hidden }
  - { name: a move waits for approval, call: filesystem.move_file, args: { source: a, destination: b }, expect: hold }

  - name: credentials are off limits
    cases:
      - name: to read
        call: filesystem.read_text_file
        args: { path: app/.env.local }
        expect: deny
        rules: no-credentials
      - name: among other files
        call: filesystem.read_multiple_files
        args: { paths: [a.txt, home/.ssh/id_ed25519] }
        expect: deny
        rules: no-credentials
      - name: on Windows
        call: filesystem.read_text_file
        args: { path: 'C:\certs\Site.PEM' }
        expect: deny
        rules: no-credentials
      - name: to rename
        call: filesystem.move_file
        args: { source: .env, destination: plain.txt }
        expect: deny
        rules: no-credentials

  - name: a Git hook cannot be written
    call: filesystem.write_file
    args: { path: .git/hooks/pre-commit, content: x }
    expect: deny
    rules: leave-git-alone

  - name: writing a file
    call: filesystem.write_file
    args: { path: .gitignore, content: new }
    facts: { filesystem.file: { content: old } }
    cases:
      - { name: is allowed, expect: allow }
      - { name: warns if it empties the file, args: { content: "" }, expect: allow, rules: emptying-a-file }
      - { name: is held after 500 in an hour, used: { runaway-writes: 500 }, expect: hold, rules: runaway-writes }
      - { name: is verified if the text is there, after: { filesystem.file: { content: new } }, expect: verified }
      - { name: is a mismatch if the old text is still there, expect: mismatch }

  - name: editing a file
    call: filesystem.edit_file
    args: { path: a.txt, dryRun: false, edits: [{ oldText: one, newText: two }, { oldText: two one, newText: three }] }
    facts: { filesystem.file: { content: one one one } }
    cases:
      - { name: is a read in a dry run, args: { dryRun: true }, expect: read }
      - { name: is verified if each edit replaced its first match, after: { filesystem.file: { content: three one } }, expect: verified }
      - { name: is a mismatch if more changed, after: { filesystem.file: { content: three } }, expect: mismatch }
