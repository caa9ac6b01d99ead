import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { queries } from "./api/queries";
import { App } from "./shell/App";
import { applyTheme, savedTheme } from "./shell/theme";
import { Boundary } from "./ui/Boundary";
import { Problem } from "./ui/Feedback";
import "./styles.css";

const BROKEN = { message: "The page ran into a fault. Reload it: your chats and files are kept on the server." };

applyTheme(savedTheme());

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queries}>
        <Boundary fallback={<Problem error={BROKEN} className="m-6" />}>
          <App />
        </Boundary>
      </QueryClientProvider>
    </StrictMode>,
  );
}
