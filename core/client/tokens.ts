import type { CreateShareLink, CreateSignInLink, Identity, Link } from "../api/sign-in.js";
import type { CreateToken, NewToken, TokenInfo } from "../api/token.js";
import type { Connection } from "./connection.js";

/** Tokens, and the links that let browsers in. */
export class TokensClient {
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Makes a token. Its secret is in this answer and nowhere else. */
  create(request: CreateToken): Promise<NewToken> {
    return this.#connection.json("POST", "/v1/tokens", { body: request });
  }

  /** The named tokens, oldest first, without their secrets. */
  async list(): Promise<TokenInfo[]> {
    return (await this.#connection.call<{ tokens: TokenInfo[] }>("GET", "/v1/tokens")).tokens;
  }

  /** Who this client is. */
  me(): Promise<Identity> {
    return this.#connection.call("GET", "/v1/me");
  }

  /** A one-time link that signs a browser in, with this client's rights. */
  signInLink(request: CreateSignInLink = {}): Promise<Link> {
    return this.#connection.json("POST", "/v1/sign-in-links", { body: request });
  }

  /** A link with which anybody can watch one session, until it expires or its token is revoked. */
  shareLink(request: CreateShareLink): Promise<Link> {
    return this.#connection.json("POST", "/v1/share-links", { body: request });
  }

  /** Ends this browser's sign-in. */
  signOut(): Promise<Identity> {
    return this.#connection.json("POST", "/v1/sign-out");
  }

  /** Revokes a token, by its id or its name, and closes its sockets. */
  revoke(id: string): Promise<TokenInfo> {
    return this.#connection.json("DELETE", `/v1/tokens/${encodeURIComponent(id)}`);
  }
}
