/** Clients run a hook through a POSIX shell, and a path may hold a space or a dollar sign. */
function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/** The `hooks` of Claude Code's settings.json and of Codex's hooks.json, which have one shape. */
export function hookSettings(program: readonly string[], config: string): object {
  const command = [...program, "hook", "--config", config].map(shellWord).join(" ");
  const entry = [{ hooks: [{ type: "command", command }] }];
  return { UserPromptSubmit: entry, Stop: entry };
}
