// `Intl` and the `toLocale…` methods. Defaults are filled in here; Rust checks the options and does the work.

{
  type Options = Record<string, unknown>;
  type Locales = string | string[] | undefined;

  const supported = (locales: Locales) => [
    ...new Set([locales ?? []].flat().flatMap((it) => host.supportedLocale(`${it}`) ?? [])),
  ];
  const pieces = (pairs: Pair[]) => pairs.map(([type, value]) => ({ type, value }));
  const isSet = (options: Options, names: string[]) => names.some((name) => options[name] !== undefined);

  function resolve(locales: Locales, defaults: Options, given: Options = {}): Options {
    const options: Options = { locale: supported(locales)[0] ?? "en-US", ...defaults };
    for (const [name, value] of Object.entries(given)) {
      if (value !== undefined && name !== "locale") options[name] = name.endsWith("Digits") ? Number(value) : value;
    }
    return options;
  }

  const make = <Made>(maker: Maker<Made>, options: Options) => maker(`${options.locale}`, JSON.stringify(options));

  function numberFormat(locales: Locales, given: Options = {}) {
    const useGrouping = given.notation === "compact" ? "min2" : "auto";
    const defaults = { style: "decimal", notation: "standard", signDisplay: "auto", useGrouping };
    const rounding = { minimumIntegerDigits: 1, roundingMode: "halfExpand", trailingZeroDisplay: "auto" };
    const options = resolve(locales, { ...defaults, ...rounding }, given);
    if (options.style === "currency" && !options.currency) {
      throw new TypeError("Currency code is required with currency style.");
    }
    if ((options.roundingIncrement ?? 1) !== 1 || (options.roundingPriority ?? "auto") !== "auto") {
      throw new RangeError("roundingIncrement and roundingPriority are not supported");
    }
    const grouping = options.useGrouping === true ? "always" : options.useGrouping || "never";
    const format = make(host.numberFormat, { ...options, grouping });
    if (format.fractionDigits) [options.minimumFractionDigits, options.maximumFractionDigits] = format.fractionDigits;
    // Digits that a double can't hold go as text.
    const exact = (value: unknown) =>
      typeof value === "bigint" || (typeof value === "string" && /^-?\d+(\.\d+)?$/.test(value))
        ? `${value}`
        : Number(value);
    return {
      format: (value: unknown) => format(exact(value), false),
      formatToParts: (value: unknown) => pieces(format(exact(value), true)),
      options,
    };
  }

  const DATE = ["year", "month", "day"];
  const TIME = ["hour", "minute", "second"];
  const ANY_DATE = [...DATE, "weekday"];
  const ANY_TIME = [...TIME, "fractionalSecondDigits"];

  /** The fields in `usual` are shown unless one of those in `wanted` is asked for. */
  const dateFormatter = (wanted: string[], usual: string[]) => (locales: Locales, given?: Options) => {
    const options = resolve(locales, { calendar: "gregory", timeZone: "UTC" }, given);
    options.timeZone = host.timeZoneName(`${options.timeZone}`);
    if (options.dayPeriod !== undefined) throw new RangeError("dayPeriod is not supported");
    if (isSet(options, ["dateStyle", "timeStyle"])) {
      if (isSet(options, [...ANY_DATE, ...ANY_TIME, "era", "timeZoneName"])) {
        throw new TypeError("dateStyle and timeStyle can't be used with options for single fields");
      }
    } else if (!isSet(options, wanted)) {
      for (const field of usual) options[field] = "numeric";
    }
    const format = make(host.dateFormat, options);
    return {
      format: (date: unknown = host.now()) => format(Number(date), false),
      formatToParts: (date: unknown = host.now()) => pieces(format(Number(date), true)),
      options,
    };
  };

  function collator(locales: Locales, given?: Options) {
    const options = resolve(locales, { usage: "sort", sensitivity: "variant", ignorePunctuation: false }, given);
    const compare = make(host.collator, options);
    return { compare: (left: unknown, right: unknown) => compare(`${left}`, `${right}`), options };
  }

  function pluralRules(locales: Locales, given?: Options) {
    const options = resolve(locales, { type: "cardinal" }, given);
    const select = make(host.pluralRules, options);
    return { select: (count: unknown) => select(Number(count)), options };
  }

  function listFormat(locales: Locales, given?: Options) {
    const options = resolve(locales, { type: "conjunction", style: "long" }, given);
    const format = make(host.listFormat, options);
    return { format: (items: Iterable<unknown> = []) => format(Array.from(items, wellFormed)), options };
  }

  function relativeTimeFormat(locales: Locales, given?: Options) {
    const options = resolve(locales, { style: "long", numeric: "always" }, given);
    const format = (amount: unknown, unit: string) =>
      make(host.relativeTimeFormat, { ...options, unit: `${unit}`.replace(/s$/, "") })(Number(amount));
    return { format, options };
  }

  /** A constructor that also works without `new`, and whose instances' methods are bound. */
  function constructorOf(name: string, build: (locales: Locales, given?: Options) => { options: Options }) {
    const constructor = function (locales: Locales, given?: Options): object {
      const { options, ...methods } = build(locales, given);
      const instance: object = Object.create((new.target ?? constructor).prototype);
      provide(instance, { ...methods, resolvedOptions: () => ({ ...options }) });
      return instance;
    };
    provide(constructor, { name, supportedLocalesOf: supported });
    return constructor;
  }

  /** `toLocaleString` in a loop asks for the same few formats again and again. */
  function remembering<Built>(build: (locales: Locales, given?: Options) => Built): typeof build {
    const known = new Map<string, Built>();
    return (locales, given) => {
      const key = given === undefined && typeof locales !== "object" ? `${locales}` : JSON.stringify([locales, given]);
      if (known.size > 64) known.clear();
      return known.get(key) ?? known.set(key, build(locales, given)).get(key)!;
    };
  }

  const dateMethod = (wanted: string[], usual: string[]) => {
    const formatter = remembering(dateFormatter(wanted, usual));
    return function (this: Date, locales: Locales, given?: Options) {
      return Number.isNaN(this.getTime()) ? "Invalid Date" : formatter(locales, given).format(this.getTime());
    };
  };

  const numbers = remembering(numberFormat);
  const collators = remembering(collator);
  const cases = remembering((locales) => make(host.caseMapper, resolve(locales, {})));
  const usualOrder = make(host.collator, collator(undefined).options);

  function numberToLocaleString(this: number | bigint, locales: Locales, given?: Options): string {
    return numbers(locales, given).format(this.valueOf());
  }

  provide(Number.prototype, { toLocaleString: numberToLocaleString });
  provide(BigInt.prototype, { toLocaleString: numberToLocaleString });
  provide(Date.prototype, {
    toLocaleString: dateMethod([...ANY_DATE, ...ANY_TIME], [...DATE, ...TIME]),
    toLocaleDateString: dateMethod(ANY_DATE, DATE),
    toLocaleTimeString: dateMethod(ANY_TIME, TIME),
  });
  for (const prototype of [Array.prototype, Object.getPrototypeOf(Uint8Array.prototype)]) {
    provide(prototype, {
      toLocaleString(this: (number | undefined)[], locales: Locales, given?: Options) {
        return Array.from(this, (item) => item?.toLocaleString(locales, given)).join();
      },
    });
  }
  provide(String.prototype, {
    localeCompare(this: string, other: unknown, locales: Locales, given?: Options) {
      if (locales === undefined && given === undefined) return usualOrder(`${this}`, `${other}`);
      return collators(locales, given).compare(this, other);
    },
    toLocaleUpperCase(this: string, locales: Locales) {
      return cases(locales)(wellFormed(this), true);
    },
    toLocaleLowerCase(this: string, locales: Locales) {
      return cases(locales)(wellFormed(this), false);
    },
  });
  provide(globalThis, {
    Intl: {
      NumberFormat: constructorOf("NumberFormat", numberFormat),
      DateTimeFormat: constructorOf("DateTimeFormat", dateFormatter([...ANY_DATE, ...ANY_TIME], DATE)),
      Collator: constructorOf("Collator", collator),
      PluralRules: constructorOf("PluralRules", pluralRules),
      ListFormat: constructorOf("ListFormat", listFormat),
      RelativeTimeFormat: constructorOf("RelativeTimeFormat", relativeTimeFormat),
    },
  });
}
