import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { inject, injectable } from "tsyringe";
import { AgentdError } from "../api/errors.js";
import { type Caller, hasRole, type Role } from "../api/roles.js";

const OWNER: Caller = Object.freeze({ name: "owner", role: "owner" });

const digestOf = (token: string): Buffer => createHash("sha256").update(token).digest();

/** Says who holds a token. */
@injectable()
export class Tokens {
  readonly #owner: string;
  readonly #ownerDigest: Buffer;

  constructor(@inject("ownerToken") ownerToken: string) {
    this.#owner = ownerToken;
    this.#ownerDigest = digestOf(ownerToken);
  }

  identify(token: string | undefined): Caller | undefined {
    return token && timingSafeEqual(digestOf(token), this.#ownerDigest) ? OWNER : undefined;
  }

  /** Whether a value would give the owner token away. A very short token is only matched whole. */
  reveals(value: string): boolean {
    return this.#owner.length >= 8 ? value.includes(this.#owner) : value === this.#owner;
  }

  /** A digest that is safe to store: without the token, a secret in `text` cannot be guessed from it. */
  fingerprint(text: string): string {
    return createHmac("sha256", this.#owner).update(text).digest("base64url");
  }
}

/** Throws a 401 or 403 unless there is a caller with at least this role. */
export function authorise(caller: Caller | undefined, needed: Role): Caller {
  if (!caller) {
    throw new AgentdError("unauthorized", "the token is missing or wrong", {
      hint: "Send `Authorization: Bearer TOKEN`. The owner's is AGENTD_TOKEN if the daemon was given one, else the file `token` in its state folder.",
    });
  }
  if (hasRole(caller.role, needed)) return caller;
  throw new AgentdError("forbidden", `this needs the ${needed} role, and the token has ${caller.role}`);
}
