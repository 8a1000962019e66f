import { expect, it } from "vitest";
import type { Json } from "../../src/base/json.js";
import { nextPageMark } from "../../src/upstream/next-page.js";

const items = [{ id: 1 }];
const markIn = (answer: Json) => nextPageMark(answer, answer, false);

const CUT_OFF: Record<string, Json> = {
  Stripe: { data: items, has_more: true },
  FastMCP: { result: { items, has_more: true } },
  "FastMCP, as text": { result: JSON.stringify({ items, nextCursor: "a" }) },
  Django: { results: items, next: "/items?page=2" },
  Jira: { values: items, isLast: false },
  "Jira search": { issues: items, startAt: 0, maxResults: 1, total: 2 },
  AWS: { Items: items, NextToken: "a" },
  DynamoDB: { Items: items, LastEvaluatedKey: { id: { S: "a" } } },
  S3: { Contents: items, IsTruncated: "true" },
  Relay: { data: { repository: { id: "r", issues: { nodes: items, pageInfo: { hasNextPage: true } } } } },
  Slack: { members: items, response_metadata: { next_cursor: "a" } },
  "JSON:API": { data: items, links: { next: "/2" } },
  HAL: { _embedded: { items }, _links: { next: { href: "/2" } } },
  FHIR: { id: "b", entry: items, link: [{ relation: "next", url: "/2" }] },
  HubSpot: { results: items, paging: { next: { after: "a" } } },
  Kubernetes: { items, metadata: { continue: "a" } },
  Salesforce: { records: items, done: false, nextRecordsUrl: "/2" },
  OData: { value: items, "@odata.nextLink": "/2" },
  Zendesk: { tickets: items, next_page: "/2" },
  Asana: { data: items, next_page: { offset: "a" } },
  Airtable: { records: items, offset: "itr1/rec1" },
  Spring: { content: items, totalElements: 2, last: false },
  Laravel: { data: items, meta: { current_page: 1, last_page: 2 } },
  GitHub: { items, total_count: 2, incomplete_results: false },
  GitLab: { items, pagination: { x_next_page: 2 } },
  Zoho: { data: items, info: { more_records: true } },
  Elasticsearch: { hits: { hits: items, total: { value: 2, relation: "eq" } } },
};

const WHOLE: Record<string, Json> = {
  "a last page": { results: items, count: 1, next: null, previous: "/1" },
  "a last page with a cursor": { nodes: items, pageInfo: { hasNextPage: false, endCursor: "a" } },
  "an empty cursor": { members: items, response_metadata: { next_cursor: "" } },
  "the only page": { data: items, page: 1, total_pages: 1, offset: 0, total: 1, links: { next: { href: null } } },
  "a cart": { items, total: 59 },
  "a record": { id: 1, tags: [], next: "call back", count: 9 },
  "a record with no list": { next: "call back", done: false },
  "a to-do list": { steps: items, done: false },
  "items with such fields": { items: [{ has_more: true, next_cursor: "a" }] },
  "a file that holds a page": { content: JSON.stringify({ items, has_more: true }) },
};

it("finds the mark of a next page in the common APIs' answers", () => {
  expect(Object.keys(CUT_OFF).filter((api) => !markIn(CUT_OFF[api]))).toEqual([]);
  expect(markIn(CUT_OFF.Slack)).toBe("result.response_metadata.next_cursor");
});

it("finds none in a whole answer", () => {
  expect(Object.keys(WHOLE).filter((kind) => markIn(WHOLE[kind]))).toEqual([]);
});

it("leaves out a list that is not selected", () => {
  const answer = { open: { items }, closed: { items: [2], has_more: true } };
  const marks = [answer.open.items, answer.closed.items, 2].map((selected) => nextPageMark(answer, selected, false));
  expect(marks).toEqual([undefined, "result.closed.has_more", "result.closed.has_more"]);
});

it("counts only a flag where pages are followed", () => {
  const marks = [CUT_OFF.Slack, CUT_OFF.Relay].map((answer) => nextPageMark(answer, answer, true) !== undefined);
  expect(marks).toEqual([false, true]);
});
