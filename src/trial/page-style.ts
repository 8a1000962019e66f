export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --text: #1c2128; --muted: #59636e; --line: #d9dee4; --sunk: #f5f7f9;
  --pass: #116329; --pass-soft: #d5f2dc; --fail: #a40e26; --fail-soft: #ffe0e0; --warn: #6f4a00; --warn-soft: #fff3cd;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --text: #e6ebf1; --muted: #9ba6b2; --line: #303842; --sunk: #1b212a;
    --pass: #7ee29a; --pass-soft: #173522; --fail: #ffa3a3; --fail-soft: #4a1c21; --warn: #f2cf72; --warn-soft: #382d10;
  }
}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif }
main { max-width: 52rem; margin: auto; padding: 2rem 1rem 4rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0 }
h1 span { font-weight: 400; color: var(--muted) }
h2 { font-size: 1.2rem; margin: 2rem 0 0 }
h3 { font-size: 1rem; margin: 1.25rem 0 .4rem }
p { margin: .4rem 0 }
.muted, small { color: var(--muted) }
.note { margin-top: 1rem; padding: .6rem .9rem; border-radius: 6px; background: var(--warn-soft); color: var(--warn) }
table { width: 100%; border-collapse: collapse; table-layout: fixed; font-variant-numeric: tabular-nums }
th, td { padding: .4rem .5rem .4rem 0; border-bottom: 1px solid var(--line); text-align: left; font-weight: 400 }
th:first-child { width: 42% }
.head th { padding-top: 1.5rem; font-weight: 600; vertical-align: bottom }
td b { display: inline-block; min-width: 4rem }
small { display: inline-block }
.row { display: grid; grid-template-columns: 5rem 3.6rem 1fr; align-items: baseline; margin: 4px 0 }
.row > span { color: var(--muted) }
.cells { display: grid; grid-template-columns: repeat(20, minmax(0, 28px)); gap: 4px }
.cells a { line-height: 28px; border-radius: 5px; text-align: center; text-decoration: none; font-size: 13px }
.cells a:hover, .cells a:focus { outline: 2px solid var(--text) }
.pass { background: var(--pass-soft); color: var(--pass) }
.fail { background: var(--fail-soft); color: var(--fail) }
.cells .fail { background: var(--fail); color: var(--page) }
.fault { background: var(--warn-soft); color: var(--warn) }
.tag { padding: .1rem .5rem; border-radius: 1rem; font-size: 13px; white-space: nowrap }
.attempt { display: none }
.attempt:target {
  display: block; position: fixed; inset: 0 0 0 auto; width: min(38rem, 100%); padding: 1.25rem; overflow: auto; outline: 0;
  background: var(--page); border-left: 1px solid var(--line); box-shadow: 0 0 3rem #0004;
}
.attempt h2 { margin: 0 }
.close { float: right; color: inherit }
.reason { padding-left: .7rem; border-left: 3px solid var(--fail) }
ol { margin: 0; padding-left: 1.5rem }
li { margin-bottom: .9rem }
code, pre { display: block; margin: .3rem 0 0; font: 12.5px/1.45 ui-monospace, monospace; white-space: pre-wrap }
pre { padding: .5rem .7rem; border-radius: 6px; background: var(--sunk) }
@media (min-width: 75rem) {
  main:has(.attempt:target) { margin-left: max(0rem, (100% - 90rem) / 2); max-width: min(52rem, 100% - 38rem) }
}
@media (max-width: 36rem) {
  .row { grid-template-columns: 5rem 1fr; margin-bottom: .6rem }
  .cells { grid-column: 1 / -1; grid-template-columns: repeat(10, minmax(0, 28px)) }
}
`;
