import { note, printJson } from "../output.js";
import { connectOrStart } from "../start-daemon.js";
import { printTable } from "../table.js";

export async function profiles({ json }: { json?: boolean }): Promise<void> {
  const found = await (await connectOrStart()).profiles();
  if (json) return printJson({ profiles: found });
  if (found.length === 0) return note("no profiles; add some under `profiles` in the config");
  const rows = found.map(({ name, backend, agent, security_level, description }) => [
    name,
    backend ?? "-",
    agent ?? "-",
    security_level ?? "-",
    description ?? "",
  ]);
  printTable(["NAME", "BACKEND", "AGENT", "LEVEL", "DESCRIPTION"], rows, { fit: true });
}
