// AbortController, and as much of the event model as it stands on. Events have no tree to travel through.

type Listener = ((event: Event) => void) | { handleEvent(event: Event): void };

class Event {
  type: string;
  target: EventTarget | null = null;
  defaultPrevented = false;

  constructor(type: string) {
    this.type = String(type);
  }

  preventDefault(): void {
    this.defaultPrevented = true;
  }
}

class EventTarget {
  /** For each type of event, its listeners, and whether each hears only one. */
  #listeners = new Map<string, Map<Listener, boolean>>();

  addEventListener(type: string, listener: Listener, options?: { once?: boolean; signal?: AbortSignal }): void {
    if (!listener || options?.signal?.aborted) return;
    this.#listeners.set(type, (this.#listeners.get(type) ?? new Map()).set(listener, Boolean(options?.once)));
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, listener));
  }

  removeEventListener(type: string, listener: Listener): void {
    this.#listeners.get(type)?.delete(listener);
  }

  dispatchEvent(event: Event): boolean {
    event.target = this;
    for (const [listener, once] of [...(this.#listeners.get(event.type) ?? [])]) {
      if (once) this.removeEventListener(event.type, listener);
      if (typeof listener === "function") listener.call(this, event);
      else listener.handleEvent(event);
    }
    return !event.defaultPrevented;
  }
}

function abort(
  signal: AbortSignal,
  reason: unknown = new DOMException("This operation was aborted", "AbortError"),
): void {
  if (signal.aborted) return;
  signal.aborted = true;
  signal.reason = reason;
  const event = new Event("abort");
  signal.dispatchEvent(event);
  signal.onabort?.(event);
}

class AbortSignal extends EventTarget {
  aborted = false;
  reason: unknown;
  onabort?: (event: Event) => void;

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal();
    abort(signal, reason);
    return signal;
  }

  static timeout(ms: number): AbortSignal {
    const signal = new AbortSignal();
    setTimer(false, abort, ms, [signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")]);
    return signal;
  }

  static any(sources: Iterable<AbortSignal>): AbortSignal {
    const signal = new AbortSignal();
    for (const source of sources) {
      if (source.aborted) abort(signal, source.reason);
      else source.addEventListener("abort", () => abort(signal, source.reason));
    }
    return signal;
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.reason;
  }
}

class AbortController {
  signal = new AbortSignal();

  abort(reason?: unknown): void {
    abort(this.signal, reason);
  }
}

provide(globalThis, { Event, EventTarget, AbortSignal, AbortController });
