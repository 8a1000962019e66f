/** A client with cookies and no script, which follows no redirect. */
export function visitor(base: string) {
  const jar = new Map<string, string>();

  async function send(path: string, form?: Record<string, string>, headers: Record<string, string> = {}) {
    const cookie = [...jar].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(new URL(path, base), {
      headers: { cookie, ...headers },
      redirect: "manual",
      ...(form && { method: "POST", body: new URLSearchParams(form) }),
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^(.*?)=([^;]*)/.exec(line)!;
      jar.set(name, value);
    }
    const location = response.headers.get("location");
    const to = location === null ? undefined : new URL(location, response.url).href;
    return { status: response.status, headers: response.headers, text: await response.text(), to, cookie };
  }

  const csrf = async () => /name="csrf" value="(\w+)"/.exec((await send("/")).text)![1];
  return { send, csrf };
}

export async function signedIn(base: string, key: string) {
  const client = visitor(base);
  await client.send("/sign-in", { key });
  return client;
}
