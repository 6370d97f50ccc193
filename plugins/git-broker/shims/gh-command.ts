/** What a gh command line needs from the broker. */
export type GhNeed =
  | { readonly kind: "nothing" }
  | { readonly kind: "refusal"; readonly reason: string }
  | { readonly kind: "token"; readonly host: string | undefined; readonly repository: string | undefined };

const OFFLINE = ["help", "--help", "-h", "version", "--version", "completion", "config", "alias"];
/** Flags whose value is free text, which may look like a URL or another flag. */
const TAKES_TEXT =
  /^(-[bfFHnqStX]|--(body|comment|description|field|header|homepage|input|jq|method|notes|raw-field|search|template|title))$/;
const TAKES_REPOSITORY = /^(archive|clone|delete|edit|fork|set-default|sync|unarchive|view)$/;
const WEB_URL = /^https?:\/\/(?:[^/]*@)?(?:www\.)?([^/]+)\/([^/]+\/[^/?#]+)/;
const API_URL = /^https?:\/\/(?:api\.|uploads\.)?([^/]+)\/?(?:api\/v3\/)?(.*)$/;
const API_REPOSITORY = /^\/?repos\/([^/{:]+\/[^/{:?]+)/;

function split(args: readonly string[]): { words: string[]; flags: Map<string, string> } {
  const words: string[] = [];
  const flags = new Map<string, string>();
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    const [, name, value] = /^(-R|--repo(?==|$)|--hostname(?==|$))=?(.*)$/s.exec(arg) ?? [];
    if (name) flags.set(name === "-R" ? "--repo" : name, value || (rest.shift() ?? ""));
    else if (TAKES_TEXT.test(arg)) flags.set(arg, rest.shift() ?? "");
    else if (arg.startsWith("-")) flags.set(arg, "");
    else words.push(arg);
  }
  return { words, flags };
}

/** gh takes its repository from an argument, then `-R`, then `GH_REPO`. Failing those, it reads the remotes. */
export function needOf(args: readonly string[], env: NodeJS.ProcessEnv): GhNeed {
  const { words, flags } = split(args);
  const [command, action = "", subject] = words;
  if (OFFLINE.includes(args[0] ?? "help") || flags.has("--help")) return { kind: "nothing" };
  if (
    command === "auth" &&
    (action !== "status" || [...flags.keys()].some((flag) => /^(-\w*t|--show)/.test(flag)))
  )
    return {
      kind: "refusal",
      reason: "in a managed session gh is signed in for each use, and shows no token",
    };

  const host = flags.get("--hostname") || env.GH_HOST || undefined;
  const usual = flags.get("--repo") || env.GH_REPO || undefined;
  if (command === "api") {
    const endpoint = words.slice(1).find((word) => API_URL.test(word) || API_REPOSITORY.test(word)) ?? "";
    const [, named = host, path = endpoint] = API_URL.exec(endpoint) ?? [];
    const repository = API_REPOSITORY.exec(path)?.[1];
    return { kind: "token", host: named, repository: repository ?? (named === host ? usual : undefined) };
  }
  const [, urlHost, urlPath] = words.map((word) => WEB_URL.exec(word)).find(Boolean) ?? [];
  if (urlHost) return { kind: "token", host, repository: `https://${urlHost}/${urlPath}` };
  const isNamed = command === "repo" && TAKES_REPOSITORY.test(action) && subject;
  return { kind: "token", host, repository: isNamed ? subject : usual };
}
