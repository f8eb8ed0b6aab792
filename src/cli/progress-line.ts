// The terminal's line of progress. Two threads share it: one draws it, and the main thread erases it before it prints.

/** A shorter run shows nothing. */
const DELAY_SECONDS = 2;

const ERASE = "\r\x1b[K";
/** A line that wrapped could not be erased, and a name's wide characters may take more columns than were counted. */
const [NO_WRAP, WRAP] = ["\x1b[?7l", "\x1b[?7h"];

const STATE = { blank: 0, drawn: 1, closed: 2, inUse: 3 };

export interface SharedLine {
  /** One of `STATE`, in memory that both threads see. */
  readonly state: Int32Array;
  readonly columns: number;
}

export function sharedLine(columns: number): SharedLine {
  return { state: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)), columns };
}

export class ProgressLine {
  constructor(
    private readonly shared: SharedLine,
    private readonly write: (text: string) => void,
  ) {}

  /** Shows how long the run has taken, and what it is doing. `activity` must be printable. */
  draw(seconds: number, activity: string): void {
    if (seconds < DELAY_SECONDS) return;
    const text = `policy-lint (${Math.floor(seconds)} s): ${activity}`.slice(0, this.shared.columns - 1);
    this.use((state) => {
      if (state === STATE.closed) return state;
      this.write(ERASE + NO_WRAP + text + WRAP);
      return STATE.drawn;
    });
  }

  /** Erases the line, and keeps it from being drawn while `print` runs. */
  makeWayFor(print: () => void): void {
    this.use((state) => {
      if (state === STATE.drawn) this.write(ERASE);
      print();
      return state === STATE.closed ? state : STATE.blank;
    });
  }

  /** Erases the line for good. */
  close(): void {
    this.use((state) => {
      if (state === STATE.drawn) this.write(ERASE);
      return STATE.closed;
    });
  }

  /** Runs `change` once the other thread has done with the line. */
  private use(change: (state: number) => number): void {
    const { state: cell } = this.shared;
    let state: number;
    while ((state = Atomics.exchange(cell, 0, STATE.inUse)) === STATE.inUse) Atomics.wait(cell, 0, STATE.inUse);
    try {
      state = change(state);
    } finally {
      Atomics.store(cell, 0, state);
      Atomics.notify(cell, 0);
    }
  }
}
