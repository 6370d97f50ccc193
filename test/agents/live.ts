import { inject, onTestFinished } from "vitest";
import { startModel } from "./model.js";
import { setStage } from "./stage.js";
import type { Site, Subject } from "./subject.js";

/** A daemon, a scripted model, and the request that starts a real CLI between them. */
export async function goLive(subject: Subject, mode: Site["mode"]) {
  const { model, url, close } = await startModel(subject.api);
  onTestFinished(close);
  const stage = await setStage();
  const site = { mode, modules: inject("modules"), home: stage.home, cwd: stage.cwd, url };
  const { command, args, env } = subject.prepare(site);
  return { model, stage, site, request: { ...stage.request(subject.name, mode, env), command, args } };
}
