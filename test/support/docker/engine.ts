import Dockerode from "dockerode";
import { afterAll, onTestFinished, test } from "vitest";
import { clientOptions } from "../../../plugins/docker/address.js";
import { startDaemon } from "../daemon.js";
import { type StandIn, startStandIn } from "./stand-in.js";
import { IMAGE } from "./state.js";

/** An address such as `unix:///var/run/docker.sock`, or `1` for that one. The engine must have the image. */
const REAL = process.env.AGENTD_TEST_DOCKER?.replace(/^1$/, "unix:///var/run/docker.sock");

export const isRealEngine = Boolean(REAL);

const isLinux = process.platform === "linux";

/** The stand-in's containers are this machine's processes, and the scripts that run in them need Linux's /proc. */
export const standInTest = test.runIf(isLinux);

/** A test on `sharedEngine`. */
export const engineTest = test.runIf(isLinux || isRealEngine);

/** The plugin's options for one engine for a whole test file: the real one if asked for, else a stand-in. */
export async function sharedEngine() {
  if (REAL) return { host: REAL };
  const standIn = await startStandIn();
  afterAll(() => standIn.close());
  return standIn.options;
}

/** For a test that breaks its engine or looks inside it, and so never uses a real one. */
export async function ownStandIn(): Promise<StandIn> {
  const standIn = await startStandIn();
  onTestFinished(() => standIn.close());
  return standIn;
}

export function daemonOn(options: Record<string, unknown>, stateDir?: string) {
  return startDaemon({ backend: "docker", plugins: { docker: { options } } }, stateDir);
}

function clientOf({ host }: { host: string }) {
  return new Dockerode(clientOptions(host, process.env));
}

/** A running container that is not agentd's, for one test. */
export async function somebodysContainer(options: { host: string }, Labels: Record<string, string> = {}) {
  const container = await clientOf(options).createContainer({ Image: IMAGE, Cmd: ["sleep", "600"], Labels });
  onTestFinished(() => container.remove({ force: true }));
  await container.start();
  const isRunning = async () => (await container.inspect()).State.Running;
  return { id: container.id, name: (await container.inspect()).Name.slice(1), isRunning };
}
