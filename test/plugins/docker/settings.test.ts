import { expect, test } from "vitest";
import { clientOptions, findAddress } from "../../../plugins/docker/address.js";
import { resourcesOf, userOf } from "../../../plugins/docker/confinement.js";
import { mountsOf } from "../../../plugins/docker/mounts.js";
import { scratch } from "../../support/scratch.js";

test.each([
  ["unix:///a", { DOCKER_HOST: "unix:///b" }, [], "unix:///a"],
  [undefined, { DOCKER_HOST: "tcp://b:2375" }, ["/r/docker.sock"], "tcp://b:2375"],
  [undefined, {}, ["/var/run/docker.sock", "/r/docker.sock"], "unix:///r/docker.sock"],
  [undefined, { DOCKER_HOST: "" }, ["/r/podman/podman.sock"], "unix:///r/podman/podman.sock"],
  [undefined, {}, [], "unix:///var/run/docker.sock"],
])("with the host %s, %o and the sockets %o, the address is %s", (host, env, sockets, address) => {
  expect(findAddress(host, { XDG_RUNTIME_DIR: "/r", ...env }, (path) => sockets.includes(path))).toBe(
    address,
  );
});

test("an ssh address is refused, as its host key would go unchecked", () => {
  expect(() => findAddress(undefined, { DOCKER_HOST: "ssh://me@host" })).toThrow("DOCKER_HOST is not");
});

test("DOCKER_TLS_VERIFY turns TLS on, with the certificates in DOCKER_CERT_PATH", () => {
  const DOCKER_CERT_PATH = scratch({ "ca.pem": "a", "cert.pem": "b", "key.pem": "c" });
  expect(clientOptions("tcp://host", {})).toEqual({ host: "host", port: 2375, protocol: "http" });
  expect(clientOptions("tcp://host", { DOCKER_TLS_VERIFY: "1", DOCKER_CERT_PATH })).toMatchObject({
    port: 2376,
    protocol: "https",
    key: Buffer.from("c"),
  });
});

test.each([
  [501, "Docker", [], { user: "501:20" }],
  [0, "Docker", [], { user: "65534:65534" }],
  [501, "Docker", ["name=rootless"], { user: "0:0" }],
  [501, "Podman", ["name=rootless"], { user: "501:20", usernsMode: "keep-id" }],
])("for uid %i on %s with %o, the container's user is %o", (uid, product, SecurityOptions, expected) => {
  expect(userOf({ uid, gid: 20 }, { SecurityOptions }, product)).toEqual(expected);
});

test("Podman on cgroup v2 is asked for the limits that it does not report", () => {
  const order = { launch: { limits: { cpus: 1 } }, options: { memory: 2 ** 30, pids: 9 } };
  const machine = { NCPU: 4, MemoryLimit: true, CgroupVersion: "2" };
  expect(resourcesOf(order, machine, "Podman")).toMatchObject({ NanoCpus: 1e9, PidsLimit: 9 });
  expect(() => resourcesOf(order, machine, "Docker")).toThrow("cannot enforce a limit on cpus");
});

test("Podman gets no mount whose path could add fields", async () => {
  const wanted = { mounts: [{ source: scratch(), target: "/x,source=/elsewhere" }] };
  const order = { launch: {}, options: { mounts: [], allow: {} }, wanted };
  await expect(mountsOf(order, { address: "unix:///a", product: "Podman" })).rejects.toThrow("comma");
});
