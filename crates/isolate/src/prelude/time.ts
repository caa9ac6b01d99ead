// Timers, and the clocks. All of them read the time through `host`.

function setTimer(repeats: boolean, callback: unknown, ms: unknown, args: unknown[]): number {
  if (typeof callback !== "function") throw new TypeError("A timer's callback must be a function");
  return host.setTimer(() => void callback(...args), Math.max(Number(ms) || 0, repeats ? 1 : 0), repeats);
}

function clearTimer(id: unknown): void {
  if (typeof id === "number") host.clearTimer(id >>> 0);
}

{
  const EngineDate = Date;
  const ClockDate = function Date(...args: unknown[]): unknown {
    if (!new.target) return new EngineDate(host.now()).toString();
    return Reflect.construct(EngineDate, args.length > 0 ? args : [host.now()], new.target);
  };
  ClockDate.prototype = EngineDate.prototype;
  provide(ClockDate, { now: host.now, parse: EngineDate.parse, UTC: EngineDate.UTC });
  provide(EngineDate.prototype, { constructor: ClockDate });
  provide(globalThis, { Date: ClockDate });
}

provide(globalThis, {
  setTimeout: (callback: unknown, ms: unknown, ...args: unknown[]) => setTimer(false, callback, ms, args),
  setInterval: (callback: unknown, ms: unknown, ...args: unknown[]) => setTimer(true, callback, ms, args),
  setImmediate: (callback: unknown, ...args: unknown[]) => setTimer(false, callback, 0, args),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer,
  performance: {
    now: host.elapsed,
    get timeOrigin() {
      return host.origin();
    },
  },
});
