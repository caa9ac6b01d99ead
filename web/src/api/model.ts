import { queryOptions } from "@tanstack/react-query";
import { request, route } from "./http";

export interface Provider {
  id: string;
  label: string;
  default_model: string | null;
  needs_key: boolean;
  needs_base_url: boolean;
}

export interface ModelSettings {
  configured: boolean;
  provider?: string;
  model?: string;
  base_url?: string;
  source?: "settings" | "environment";
  /** Why the configured model can't be used. */
  problem?: string;
  /** The `PROVIDER/MODEL` last set for each provider. */
  saved: string[];
  providers: Provider[];
}

export interface ModelChoice {
  provider: string;
  model: string;
  api_key?: string;
  base_url?: string;
}

export const modelQuery = queryOptions({
  queryKey: ["model"],
  queryFn: () => request<ModelSettings>("GET", route`/model`),
});

export function saveModel(choice: ModelChoice): Promise<ModelSettings> {
  return request("PUT", route`/model`, choice);
}
