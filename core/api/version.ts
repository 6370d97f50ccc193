import manifest from "../../package.json" with { type: "json" };

/** The version of this installation of agentd. */
export const VERSION: string = manifest.version;
