import { describe, expect, test } from "vitest";
import { startDaemon } from "../../support/daemon.js";
import { has } from "../../support/programs.js";

const WITHOUT_TMUX = { tmux: { options: { binary: "no-such-tmux" } }, pty: {} };

describe("the default backend", () => {
  test.skipIf(!has("tmux"))("is tmux, and each session may pick another", async () => {
    const daemon = await startDaemon();
    const sessions = [await daemon.sh("cat"), await daemon.sh("cat", { backend: " PTY " })];
    expect(sessions.map(({ backend }) => backend)).toEqual(["tmux", "pty"]);
    expect(daemon.info().notices).toEqual([]);
  });

  test("is pty where tmux is missing, with a line that says so", async () => {
    const daemon = await startDaemon({ plugins: WITHOUT_TMUX });
    expect(daemon.info().notices).toEqual([expect.stringMatching(/not installed; new sessions use pty/)]);
    expect((await daemon.http("GET", "/v1/capabilities")).body).toEqual({
      backend: "pty",
      capabilities: {
        terminal_streaming: true,
        health_check: true,
        resource_limits: false,
        network_policy: false,
        interactive: true,
        persistence: true,
        exit_status: true,
        pipes: true,
      },
    });
  });

  test("stops the start if it was chosen and cannot run", async () => {
    await expect(startDaemon({ backend: "tmux", plugins: WITHOUT_TMUX })).rejects.toMatchObject({
      message: expect.stringContaining("no-such-tmux is not installed"),
      hint: expect.stringMatching(/install tmux.*Other backends: pty/),
    });
  });

  test("is the only one, whatever its name", async () => {
    const daemon = await startDaemon({ plugins: { local: { use: "pty" } } });
    expect((await daemon.sh("true")).backend).toBe("local");
  });

  test("may be out of reach at the start, if it is remote and there is no local one", async () => {
    const daemon = await startDaemon({ plugins: { docker: { options: { host: "unix:///nonexistent" } } } });
    expect(daemon.info().backend).toBe("docker");
    await expect(daemon.sessions.create()).rejects.toMatchObject({ status: 503, hint: expect.any(String) });
  });

  test("cannot be missing", async () => {
    await expect(startDaemon({ plugins: {} })).rejects.toThrow("the config has no backend");
  });

  test.skipIf(!has("tmux"))("can be auto, which looks at where the caller is", async () => {
    const daemon = await startDaemon({ backend: "auto" });
    const chosenFor = async (env: Record<string, string>) =>
      (await daemon.sessions.create({ command: ["/bin/sh"], caller: { env } })).backend;
    expect(await chosenFor({ TMUX: "/tmp/x,1,0" })).toBe("tmux");
    expect(await chosenFor({})).toBe("pty");
    expect(await chosenFor({ TERM_PROGRAM: "iTerm.app" })).toBe("pty");
  });
});

test("a built-in backend that the config does not list is refused with the way to list it", async () => {
  const daemon = await startDaemon({ plugins: { pty: {} } });
  await expect(daemon.sessions.create({ backend: "Docker" })).rejects.toMatchObject({
    code: "unknown_backend",
    hint: expect.stringContaining("agentd init"),
  });
});
