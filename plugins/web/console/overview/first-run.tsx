import { Plus, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { may } from "../state/store.js";
import { Button } from "../ui/button.js";
import { Empty } from "../ui/states.js";
import { changeQuery } from "./filter.js";

const EXAMPLES = [
  [
    'agentd run -d --agent claude --prompt "fix the tests"',
    "Or from a terminal: a coding agent, in that folder",
  ],
  ["agentd run -d --name dev -- npm run dev", "Any program"],
  ["agentd agents", "The agents that it can start"],
] as const;

export function FirstRun(): VNode {
  if (!may("operator")) {
    return (
      <Empty icon={SquareTerminal} title="No sessions to watch">
        <p>Those that this sign-in reaches appear here as they start.</p>
      </Empty>
    );
  }
  return (
    <Empty icon={SquareTerminal} title="No sessions yet">
      <p>
        A session is a terminal with a coding agent, a shell or any program in it. Watch it here, take over
        when you like, and approve what is risky.
      </p>
      <Button kind="primary" icon={Plus} onClick={() => changeQuery({ new: "1" })}>
        Start your first session
      </Button>
      <dl class="card first-run">
        {EXAMPLES.map(([command, meaning]) => (
          <div key={command}>
            <dt>{meaning}</dt>
            <dd>
              <code>{command}</code>
            </dd>
          </div>
        ))}
      </dl>
    </Empty>
  );
}
