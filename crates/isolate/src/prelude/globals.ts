/** Adds properties the way that built-ins have them: replaceable, but not listed. */
function provide(target: object, properties: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(properties)) {
    Object.defineProperty(target, name, { value, writable: true, configurable: true, enumerable: false });
  }
}

provide(globalThis, { self: globalThis, global: globalThis });
provide(Math, { random: host.random });
