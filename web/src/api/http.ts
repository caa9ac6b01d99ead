/** A failed request. `status` is 0 when the server could not be reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/** `crypto.randomUUID` is missing on plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(2)), (bits) => bits.toString(36)).join("");
}

/** Builds an API address. Each interpolated value is escaped, so that it stays data. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return "/api/v1" + String.raw(parts, ...values.map(encodeURIComponent));
}

export async function send(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(0, "Wadi can't be reached. Check that the server is running.");
  });
  if (response.ok) return response;
  const body = (await response.json().catch(() => null)) as { error?: { message?: string } } | null;
  throw new ApiError(response.status, body?.error?.message ?? `The server answered ${response.status}.`);
}

export async function request<T>(method: string, url: string, body?: object): Promise<T> {
  const response = await send(url, {
    method,
    ...(body && { headers: { "content-type": "application/json" }, body: JSON.stringify(body) }),
  });
  const text = await response.text();
  return (text ? JSON.parse(text) : null) as T;
}

/** Calls a method of the catalog. */
export function callMethod<T>(name: string, args: object = {}): Promise<T> {
  return request("POST", route`/tools/${name}`, args);
}
