import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState, type UIEvent } from "react";
import type { ChatState } from "./state";

/** A reader this close to the end is following the chat. */
const FOLLOWING_PX = 48;

/** Keeps a conversation scrolled to its end, unless the reader has gone back in it. */
export function useFollowing(chat: ChatState) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastPosition = useRef({ top: 0, fromEnd: 0 });
  const first = chat.history[0];
  const last = chat.history.at(-1)?.message ?? 0;
  // The last message when the reader went back. Writing a new one brings them to the end again.
  const [leftAt, setLeftAt] = useState<number>();
  const following =
    leftAt === undefined || chat.history.some(({ type, message }) => type === "user_message" && message > leftAt);

  const follow = useEffectEvent(() => {
    if (following) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });

  useLayoutEffect(() => {
    // Earlier messages arrived above: stay on what was being read.
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight - lastPosition.current.fromEnd });
  }, [first]);
  useLayoutEffect(() => follow(), [chat, following]);
  useEffect(() => {
    const resizes = new ResizeObserver(() => follow());
    if (scroller.current) resizes.observe(scroller.current);
    return () => resizes.disconnect();
  }, []);

  function onScroll({ currentTarget: { scrollTop, scrollHeight, clientHeight } }: UIEvent) {
    if (scrollHeight - scrollTop - clientHeight < FOLLOWING_PX) setLeftAt(undefined);
    else if (scrollTop < lastPosition.current.top) setLeftAt(last);
    lastPosition.current = { top: scrollTop, fromEnd: scrollHeight - scrollTop };
  }

  return { scroller, onScroll, following, goToEnd: () => setLeftAt(undefined) };
}
