import { type CommandInfo, isAgentdError, type SessionInfo } from "agentd/client";
import { ArrowUp, OctagonPause } from "lucide-preact";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { client } from "../state/client.js";
import { isTouch } from "../state/device.js";
import { Button } from "../ui/button.js";
import { Hint } from "../ui/hint.js";
import { explain } from "../ui/toasts.js";
import { draftOf } from "./drafts.js";
import { send, type Way, waysOf } from "./sending.js";

/** Safari ends a composition before the Enter that confirms it, which only this code gives away. */
const COMPOSING = 229;

const WORDS: Readonly<Record<Way, { name: string; verb: string; hint: string }>> = {
  message: { name: "Message", verb: "Send", hint: "" },
  command: { name: "Command", verb: "Run", hint: "Runs in this shell" },
  line: { name: "Input", verb: "Type", hint: "Typed in, and logged" },
};

interface ComposerProps {
  readonly session: SessionInfo;
  readonly running: CommandInfo | undefined;
  onSent(): void;
}

/** The box for the next message or command. Its text stays until the daemon has taken it. */
export function Composer({ session, running, onSent }: ComposerProps): VNode {
  const ways = waysOf(session);
  const [chosen, setChosen] = useState<Way>();
  const way = chosen ?? ways[0] ?? "message";
  const { name, verb, hint } = WORDS[way];
  const draft = draftOf(session.id);
  const [isSending, setSending] = useState(false);
  const [failure, setFailure] = useState<{ text: string; hint?: string }>();
  const box = useRef<HTMLTextAreaElement>(null);
  const hintId = useId();
  const isProse = way === "message";

  useLayoutEffect(() => {
    const { current } = box;
    if (!current || CSS.supports("field-sizing", "content")) return;
    current.style.height = "auto";
    current.style.height = `${current.scrollHeight}px`;
  }, [draft.value]);

  // As a property it is a boolean, which Preact's types do not allow for.
  useLayoutEffect(() => box.current?.setAttribute("autocorrect", isProse ? "on" : "off"), [isProse]);

  async function submit(): Promise<void> {
    const text = draft.value;
    if (isSending || text.trim() === "") return;
    setSending(true);
    setFailure(undefined);
    try {
      await send(session.id, way, text);
      // They may have typed on meanwhile.
      if (draft.value.startsWith(text)) draft.value = draft.value.slice(text.length);
      onSent();
    } catch (error) {
      const isOccupied = isAgentdError(error) && error.code === "not_at_shell";
      setFailure({ ...explain(error), ...(isOccupied && { hint: "Choose Input to type into it." }) });
    }
    setSending(false);
  }

  function press(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.isComposing || event.keyCode === COMPOSING) return;
    // A phone's keyboard has no Shift-Enter, so there a message's Enter breaks the line.
    const breaks = event.shiftKey || (isTouch.value && isProse && !event.ctrlKey && !event.metaKey);
    if (breaks) return;
    event.preventDefault();
    void submit();
  }

  const interrupt = (): Promise<unknown> =>
    running ? client.commands.interrupt(session.id, running.id) : client.sessions.interrupt(session.id);
  const isBusy =
    running !== undefined || session.activity === "working" || session.activity === "needs_input";
  return (
    <div class="composer">
      {failure && (
        <p class="notice bad" role="alert">
          <span>
            {failure.text}. <Hint text={failure.hint} />
          </span>
        </p>
      )}
      <div class="composer-box">
        <textarea
          ref={box}
          class={isProse ? undefined : "typed"}
          rows={1}
          value={draft.value}
          aria-label={name}
          aria-describedby={hintId}
          placeholder={
            isProse
              ? `Message ${session.agent ?? "this session"}`
              : `${verb} ${way === "line" ? "a line" : "a command"}`
          }
          autocapitalize={isProse ? "sentences" : "off"}
          spellcheck={isProse}
          enterkeyhint={isProse ? "enter" : "send"}
          onInput={({ currentTarget }) => {
            draft.value = currentTarget.value;
          }}
          onKeyDown={press}
        />
        <div class="composer-bar">
          {ways.length > 1 && (
            <select
              aria-label="Send it as"
              value={way}
              onChange={({ currentTarget }) => {
                setChosen(ways[currentTarget.selectedIndex]);
                setFailure(undefined);
              }}
            >
              {ways.map((each) => (
                <option key={each} value={each}>
                  {WORDS[each].name}
                </option>
              ))}
            </select>
          )}
          <small id={hintId} class="clipped spacer">
            {isSending ? "Sending…" : !isBusy && (hint || (!isTouch.value && "Shift-Enter breaks the line"))}
          </small>
          {isBusy && (
            <Button icon={OctagonPause} onClick={interrupt}>
              Interrupt
            </Button>
          )}
          <Button
            kind="primary"
            icon={ArrowUp}
            label={verb}
            disabled={draft.value.trim() === ""}
            onClick={() => {
              // A phone keeps its keyboard up only if this happens within the tap.
              box.current?.focus();
              return submit();
            }}
          />
        </div>
      </div>
    </div>
  );
}
