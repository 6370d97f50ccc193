import { definePlugin, type Panes } from "agentd/plugin";
import { describe, expect, test } from "vitest";
import plugin from "../../../dist/plugins/tmux/index.js";
import { startDaemon } from "../../support/daemon.js";
import { isAlive } from "../../support/processes.js";
import { has } from "../../support/programs.js";
import { openTmux } from "./user-tmux.js";

/** A daemon whose tmux plugin is asked for panes directly, so that they can run something cheaper than `attach`. */
async function daemonWithPanes(stateDir?: string) {
  let panes: Panes;
  const use = definePlugin({
    ...plugin,
    async setup(context) {
      const contribution = await plugin.setup(context);
      panes = contribution.panes;
      return contribution;
    },
  });
  const daemon = await startDaemon({ plugins: { tmux: { use } } }, stateDir);
  return {
    ...daemon,
    open: (env: Record<string, string>, title: string, request = {}) =>
      panes.open({
        session: "other",
        title,
        beside: panes.locate(env),
        command: ["cat", "-"],
        env: {},
        ...request,
      }),
  };
}

async function setUp() {
  const [tmux, daemon] = await Promise.all([openTmux(), daemonWithPanes()]);
  const hasSizes = (sizes: string) => expect.poll(tmux.sizes, { interval: 200 }).toBe(sizes);
  return { tmux, daemon, hasSizes, leader: await tmux.envOf("%0") };
}

describe.runIf(has("tmux"))("teammates' panes", () => {
  test("share the window as they come at once, and go by an exit, a close or their session's end", async () => {
    const { tmux, daemon, leader, hasSizes } = await setUp();
    await tmux.run("set", "-g", "remain-on-exit", "on");
    const options = await tmux.run("show-options", "-w");
    const { id: session } = await daemon.sh("exec cat");
    await Promise.all(
      ["a", "b", "c"].map((title) => daemon.open(leader, title, title === "a" && { session })),
    );
    expect(await tmux.sizes()).toBe("60x49 139x16 139x15 139x16");
    expect(await tmux.panes()).toMatchObject([
      { active: true },
      { title: "a" },
      { title: "b" },
      { title: "c" },
    ]);
    expect(await tmux.show("#{pane-border-status}")).toBe("top");

    await tmux.run("send-keys", "-t", "%2", "C-d");
    await hasSizes("60x49 139x24 139x24");
    await tmux.run("resize-window", "-x", "100");
    await hasSizes("30x49 69x24 69x24");
    await tmux.run("kill-pane", "-t", "%3");
    await daemon.sessions.stop(session);
    await expect.poll(() => tmux.run("show-options", "-w")).toBe(options);
    expect(await tmux.panes()).toHaveLength(1);
  });

  test("stay within their own leader's part of the window", async () => {
    const { tmux, daemon, leader, hasSizes } = await setUp();
    await tmux.run("set", "-w", "pane-border-status", "bottom");
    const options = await tmux.run("show-options", "-w");
    await tmux.run("split-window", "-v", "-l", "19", ";", "split-window", "-h", "-l", "49", "-t", "%0");
    const own = async () => (await tmux.panes()).find(({ id }) => id === "%2");
    const before = await own();
    const second = await tmux.envOf("%1");
    for (const env of [leader, second, leader, second]) await daemon.open(env, "mate");
    await hasSizes("45x30 104x15 104x14 49x30 60x18 139x9 139x8");
    expect(await own()).toEqual(before);

    for (const pane of ["%3", "%4", "%5", "%6"]) await tmux.run("kill-pane", "-t", pane);
    await daemon.close();
    expect(await tmux.sizes()).toBe("150x30 49x30 200x18");
    expect(await tmux.run("show-options", "-w")).toBe(options);
  });

  test("leave alone a pane that a person has respawned, and a border that they have dragged", async () => {
    const { tmux, daemon, leader } = await setUp();
    const { id: session } = await daemon.sh("exec cat");
    await daemon.open(leader, "a", { session });
    await daemon.open(leader, "b");
    await tmux.run("resize-pane", "-t", "%0", "-x", "100");
    // Even an open that fails looks the window over.
    await expect(daemon.open({ ...leader, TMUX_PANE: "%9" }, "c")).rejects.toThrow("pane is gone");
    expect(await tmux.sizes()).toBe("100x49 99x24 99x24");

    await tmux.run("respawn-pane", "-k", "-t", "%1", "sh");
    await daemon.sessions.stop(session);
    await daemon.close();
    expect(await tmux.sizes()).toBe("100x49 99x24 99x24");
  });

  test("keep a zoomed pane zoomed", async () => {
    const { tmux, daemon, leader, hasSizes } = await setUp();
    await daemon.open(leader, "a");
    await tmux.run("resize-pane", "-Z", "-t", "%0");
    await daemon.open(leader, "b");
    await daemon.open(leader, "c");
    await tmux.run("send-keys", "-t", "%1", "C-d");
    await hasSizes("200x49 139x24 139x24");
    expect(await tmux.show("#{window_zoomed_flag} #{pane_active}")).toBe("1 1");
  });

  test("are refused when no room is left, and the window stays as it was", async () => {
    const { tmux, daemon, leader } = await setUp();
    await tmux.run("resize-window", "-y", "10");
    await daemon.open(leader, "a");
    await daemon.open(leader, "b");
    await expect(daemon.open(leader, "c")).rejects.toThrow("no room");
    expect(await tmux.sizes()).toBe("60x9 139x4 139x4");

    await tmux.run(
      "new-window",
      ";",
      "resize-window",
      "-x",
      "2",
      ";",
      "set",
      "-w",
      "pane-border-status",
      "off",
    );
    const options = await tmux.run("show-options", "-w", "-t", "%3");
    await expect(daemon.open(await tmux.envOf("%3"), "d")).rejects.toThrow("no space");
    expect(await tmux.run("show-options", "-w", "-t", "%3")).toBe(options);
  });

  test("take titles, arguments and variables as they are, and keep their titles", async () => {
    const { tmux, daemon, leader } = await setUp();
    const title = "-t #{pid} #(echo x) %H é; kill-server;";
    const script = 'printf "%s|" "$ODD" "$@"; printf "\\033]2;its own\\007"; exec cat';
    await daemon.open(leader, title, {
      command: ["sh", "-c", script, "sh", ";", "#{pid}\\;"],
      env: { ODD: "a b;" },
    });
    await expect.poll(() => tmux.run("capture-pane", "-p", "-t", "%1")).toBe("a b;|;|#{pid}\\;|");
    await expect.poll(() => tmux.show("#{pane_title}", "%1")).toBe(title);
  });

  test("are rebalanced by the next daemon", async () => {
    const { tmux, daemon, leader, hasSizes } = await setUp();
    for (const title of ["a", "b", "c"]) await daemon.open(leader, title);
    await daemon.close();
    await tmux.run("kill-pane", "-t", "%3");
    await hasSizes("60x49 139x16 139x32");
    await daemonWithPanes(daemon.stateDir);
    await hasSizes("60x49 139x24 139x24");
  });

  test("never open in a later server that has the leader's socket and pane id", async () => {
    const { tmux, daemon, leader } = await setUp();
    const pid = Number(await tmux.show("#{pid}"));
    await tmux.run("kill-server");
    await expect.poll(() => isAlive(pid)).toBe(false);
    await expect(daemon.open(leader, "a")).rejects.toThrow("pane is gone");
    await tmux.start();
    await expect(daemon.open(leader, "a")).rejects.toThrow("pane is gone");
    expect(await tmux.sizes()).toBe("200x50");
  });
});
