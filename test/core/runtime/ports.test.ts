import { expect, test } from "vitest";
import { portsFor } from "../../../core/runtime/ports.js";

test.each([
  ["returns to the usual port when no session needs the last", {}, [7420, 8000, 0]],
  ["keeps the last port for its live sessions", { hasLiveSessions: true }, [8000, 7420, 0]],
  ["takes a configured port or none", { configured: 9000, hasLiveSessions: true }, [9000]],
  ["takes the last port where any will do", { configured: 0 }, [8000, 0]],
  ["that a person starts takes the usual port or none", { isImplicit: false, hasLiveSessions: true }, [7420]],
])("a daemon %s", (_, facts, ports) => {
  const usual = { configured: undefined, last: 8000, isImplicit: true, hasLiveSessions: false };
  expect(portsFor({ ...usual, ...facts })).toEqual(ports);
});
