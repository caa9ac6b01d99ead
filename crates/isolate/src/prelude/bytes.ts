// Text encodings and `crypto`.

class TextEncoder {
  get encoding(): string {
    return "utf-8";
  }

  encode(text: unknown = ""): Uint8Array {
    return host.encode(String(text));
  }

  encodeInto(text: string, target: Uint8Array): { read: number; written: number } {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while ((bytes[written] & 0xc0) === 0x80) written--;
    const whole = bytes.subarray(0, written);
    target.set(whole);
    return { read: host.decoder("utf-8", false, true)(whole, true).length, written };
  }
}

class TextDecoder {
  encoding: string;
  fatal: boolean;
  ignoreBOM: boolean;
  #unfinished?: ReturnType<typeof host.decoder>;

  constructor(label = "utf-8", options?: { fatal?: boolean; ignoreBOM?: boolean }) {
    this.encoding = host.encodingName(String(label)).toLowerCase();
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
  }

  decode(data: unknown = new Uint8Array(), options?: { stream?: boolean }): string {
    const decode = this.#unfinished ?? host.decoder(this.encoding, this.fatal, this.ignoreBOM);
    this.#unfinished = options?.stream ? decode : undefined;
    return decode(bytesOf(data), !options?.stream);
  }
}

{
  type Algorithm = string | { name: string; hash?: Algorithm };
  const nameOf = (algorithm?: Algorithm) => String(typeof algorithm === "object" ? algorithm.name : algorithm);
  const keys = new WeakMap<object, { hash: string; secret: Uint8Array }>();
  const sign = (key: object, data: unknown) => {
    const known = keys.get(key);
    if (!known) throw new TypeError("The key must come from crypto.subtle.importKey");
    return host.hmac(known.hash, known.secret, bytesOf(data));
  };

  const subtle = {
    digest: async (algorithm: Algorithm, data: unknown) => host.digest(nameOf(algorithm), bytesOf(data)).buffer,
    async importKey(format: string, secret: unknown, algorithm: Algorithm, extractable: boolean, usages: string[]) {
      if (format !== "raw" || typeof algorithm !== "object" || algorithm.name.toUpperCase() !== "HMAC") {
        throw new DOMException("Only raw HMAC keys are supported", "NotSupportedError");
      }
      const key = { type: "secret", algorithm, extractable, usages };
      keys.set(key, { hash: nameOf(algorithm.hash), secret: bytesOf(secret).slice() });
      return key;
    },
    sign: async (_: Algorithm, key: object, data: unknown) => sign(key, data).buffer,
    verify: async (_: Algorithm, key: object, signature: unknown, data: unknown) =>
      sign(key, data).join() === bytesOf(signature).join(),
  };

  const getRandomValues = (array: ArrayBufferView) => {
    const bytes = bytesOf(array);
    if (bytes.length > 65_536) throw new DOMException("At most 65,536 bytes can be filled", "QuotaExceededError");
    bytes.set(host.randomBytes(bytes.length));
    return array;
  };

  const randomUUID = () => {
    const bytes = host.randomBytes(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  };

  provide(globalThis, { TextEncoder, TextDecoder, crypto: { subtle, getRandomValues, randomUUID } });
}
