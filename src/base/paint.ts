import { styleText } from "node:util";

export type Paint = (style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string) => string;

/** Colour for a terminal, unless NO_COLOR is set; plain text for anything else. */
export function paintFor(stream: { isTTY?: boolean }, env = process.env): Paint {
  const coloured = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  return (style, text) => (coloured ? styleText(style, text, { validateStream: false }) : text);
}
