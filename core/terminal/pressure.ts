/** Holds a producer back for as long as any of its consumers is behind. */
export class Pressure {
  readonly #behind = new Set<unknown>();

  constructor(private readonly onChange: (isOn: boolean) => void) {}

  get isOn(): boolean {
    return this.#behind.size > 0;
  }

  set(consumer: unknown, isBehind: boolean): void {
    const wasOn = this.isOn;
    if (isBehind) this.#behind.add(consumer);
    else this.#behind.delete(consumer);
    if (this.isOn !== wasOn) this.onChange(this.isOn);
  }
}
