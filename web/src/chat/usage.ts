import type { Usage } from "../api/events";
import { formatCount, formatDollars } from "../ui/format";

export function describeUsage({ input_tokens, output_tokens, cost }: Usage): string {
  const tokens = `${formatCount(input_tokens)} tokens in, ${formatCount(output_tokens)} out`;
  return cost ? `${formatDollars(cost)} · ${tokens}` : tokens;
}
