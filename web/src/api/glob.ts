/** A glob for the paths whose last part holds `text`, in either case. */
export function globContaining(text: string): string {
  const literal = text.replace(/[^\w\s/\P{ASCII}]/gu, "\\$&");
  return `**/*${literal.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`)}*`;
}
