/** A repository's address. `host` has the port, if the address names one for HTTP. */
export interface Repository {
  readonly host: string;
  readonly path: string;
}

const URL_FORM = /^(https?|ssh|git):\/\/(?:[^/]*@)?([^/]+)\/(.+)$/i;
const SCP_FORM = /^(?:[^/@]+@)?([^/:]+):(?!\d+\/|\/\/)\/?(.+)$/;
const HOST_FORM = /^([^/]+[.:][^/]+|localhost)\/(.+)$/;
const SEGMENT = /^(?!\.+$)[\p{L}\p{N}_.~+ -]+$/u;

/** Undefined for a path that a server could take for another, such as one with `..`. */
export function repositoryAt(host: string, given: string): Repository | undefined {
  const path = given.replace(/\/+$/, "").replace(/\.git(\/info\/lfs(\/.*)?)?$/i, "");
  return path.split("/").every((segment) => SEGMENT.test(segment))
    ? { host: host.toLowerCase().replace(/:443$/, ""), path }
    : undefined;
}

/** Reads a remote's URL, `HOST/PATH`, or with `defaultHost` also `OWNER/NAME`. */
export function parseRepository(text: string, defaultHost?: string): Repository | undefined {
  const [, scheme, authority, rest] = URL_FORM.exec(text) ?? [];
  if (scheme && authority && rest)
    return repositoryAt(/^http/i.test(scheme) ? authority : authority.replace(/:\d+$/, ""), rest);
  const [, host = defaultHost, path = text] = SCP_FORM.exec(text) ?? HOST_FORM.exec(text) ?? [];
  return host === undefined ? undefined : repositoryAt(host, path);
}

export function nameOf({ host, path }: Repository): string {
  return `${host}/${path}`;
}

/** Hosting services ignore the case of a path. */
export function covers(scope: readonly Repository[], wanted: Repository): boolean {
  return scope.some((held) => nameOf(held).toLowerCase() === nameOf(wanted).toLowerCase());
}
