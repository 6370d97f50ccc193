import { Copy } from "lucide-preact";
import type { VNode } from "preact";
import { Button } from "../ui/button.js";
import { copy } from "../ui/clipboard.js";

/** A secret or a link that the daemon gives only once. It can be selected where a browser allows no copying. */
export function Secret({ label, value }: { label: string; value: string }): VNode {
  return (
    <div class="settings-secret">
      <input
        readOnly
        aria-label={label}
        value={value}
        onFocus={({ currentTarget }) => currentTarget.select()}
      />
      <Button icon={Copy} onClick={() => copy(value)}>
        Copy
      </Button>
    </div>
  );
}
