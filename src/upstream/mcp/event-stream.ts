import type { HttpResponse } from "../../base/http.js";
import { lineSplitter } from "../../mcp/lines.js";

/** Of an event past the size limit only the two ends are in `data`, and `whole` is false. */
export type ServerEvent = { type: string; data: string; whole: boolean };

/** What a server that ends a stream on purpose leaves behind, for taking it up again. */
export type ResumePoint = { lastEventId?: string; retryMs?: number };

const FIELD = /^\uFEFF?(data|event|id|retry)(?:: ?|$)/;
const FIELD_NAME_BYTES = "data: ".length;

/** Reads Server-Sent Events until the stream ends. An event that is too large costs that event, not the stream. */
export function readEvents(
  response: HttpResponse,
  maxBytes: number,
  onEvent: (event: ServerEvent) => void,
): Promise<ResumePoint> {
  const resumePoint: ResumePoint = {};
  let event: ServerEvent = { type: "message", data: "", whole: true };

  const onLine = (line: string, whole: boolean): void => {
    if (line === "") {
      if (event.data !== "") onEvent(event);
      event = { type: "message", data: "", whole: true };
      return;
    }
    const [prefix = "", field] = FIELD.exec(line) ?? [];
    const value = line.slice(prefix.length);
    if (field === "event") event.type = value || "message";
    else if (field === "id") resumePoint.lastEventId = value;
    else if (field === "retry" && /^\d+$/.test(value)) resumePoint.retryMs = Number(value);
    else if (field === "data" && event.whole) {
      event.data += event.data === "" ? value : `\n${value}`;
      event.whole = whole && event.data.length <= maxBytes;
    }
  };

  return new Promise((resolve) => {
    if (response.body.destroyed) resolve(resumePoint);
    response.body.on("data", lineSplitter(maxBytes + FIELD_NAME_BYTES, onLine));
    response.body.on("close", () => resolve(resumePoint));
  });
}
