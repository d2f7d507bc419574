export const STYLES = `
:host {
  display: flex; flex-direction: column; min-width: 0; min-height: 0; color-scheme: light dark;
  background: var(--belay-background, light-dark(#fff, #1b1c1f)); color: light-dark(#1d1f23, #e9eaed);
  font: 13px / 1.45 system-ui, sans-serif; text-align: start;
}
:host([hidden]), [hidden] { display: none; }
:host > * {
  --accent: var(--belay-accent, light-dark(#1f5fd1, #82b1ff));
  --muted: light-dark(#5f646d, #a3a8b1); --good: light-dark(#1a7340, #72cf97); --bad: light-dark(#bb241c, #ff8f87);
  --waiting: light-dark(#875b00, #e8bb55); --tool: light-dark(#7440c4, #c3a5ff);
  --line: color-mix(in srgb, currentColor 14%, transparent); --shade: light-dark(#0000000b, #ffffff0e);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
* { box-sizing: border-box; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
section { display: flex; flex: 1; flex-direction: column; min-height: 0; container-type: inline-size; }
ol { margin: 0; padding: 0; list-style: none; }
strong { font-weight: 600; }
summary { cursor: pointer; }
button, select {
  min-height: 26px; padding: 2px 9px; border: 1px solid var(--line); border-radius: 6px;
  background: var(--shade); color: inherit; font: inherit; cursor: pointer;
}
option { background: Canvas; color: CanvasText; }
:is(button, select):hover { border-color: var(--accent); }
[aria-disabled="true"] { opacity: .5; pointer-events: none; }
.empty, .dropped { margin: 0; padding: 12px; color: var(--muted); }

.faults { border-bottom: 1px solid var(--line); }
.faults > summary { padding: 9px 12px; }
.faults > div { display: flex; flex-wrap: wrap; gap: 5px; padding: 0 12px 12px; }
.faults button { font-size: 12px; }
.faults button:last-child { margin-inline-start: auto; background: none; }
.armed { margin-inline-start: 8px; color: var(--bad); font-weight: 600; }

.toolbar { display: flex; gap: 5px; padding: 9px 12px; border-bottom: 1px solid var(--line); }
.toolbar select { flex: 1; width: 0; text-overflow: ellipsis; }

.timeline { overflow-y: auto; }
.timeline details { --indent: calc(12px + min(var(--depth), 7) * 12px); }
.timeline summary {
  --tone: var(--accent);
  display: grid; grid-template-columns: minmax(0, 1fr) auto auto; gap: 3px 10px; align-items: center;
  padding: 6px 12px 7px; content-visibility: auto; contain-intrinsic-size: auto 28px;
}
.timeline summary::-webkit-details-marker { display: none; }
.timeline summary:hover, .timeline [open] > summary { background: var(--shade); }
summary[data-outcome="success"] { --tone: var(--good); }
summary[data-outcome="success"][data-kind="tool"] { --tone: var(--tool); }
summary:is([data-outcome="paused"], [data-kind="wait"][data-outcome]) { --tone: var(--waiting); }
summary[data-outcome="error"] { --tone: var(--bad); }
summary:is([data-outcome="stopped"], [data-kind="message"][data-outcome]) { --tone: var(--muted); }
.label {
  position: relative; display: flex; flex-wrap: wrap; gap: 0 7px; align-items: baseline;
  padding-inline-start: calc(var(--indent) + 2px); overflow-wrap: anywhere;
}
.label::before {
  content: ""; position: absolute; top: 7px; inset-inline-start: calc(var(--indent) - 11px); width: 5px; height: 5px;
  border: solid var(--muted); border-width: 1.5px 1.5px 0 0; rotate: 45deg;
}
[open] > summary .label::before { rotate: 135deg; }
[data-kind="tool"] strong { font: 600 12px var(--mono); }
.note { color: var(--tone); }
.fault:not(:empty) { padding: 0 5px; border: 1px dashed var(--muted); border-radius: 4px; color: var(--muted); font-size: 11px; }
.tokens, .time { align-self: baseline; color: var(--muted); font-size: 12px; font-variant-numeric: tabular-nums; text-align: end; }
:is([data-kind="pause"], [data-kind="message"]) .time { visibility: hidden; }
.bar { grid-column: 1 / -1; height: 6px; border-radius: 3px; background: var(--shade); }
.bar::before {
  content: ""; display: block; height: 100%; border-radius: inherit; background: var(--tone); forced-color-adjust: none;
  width: calc(6px + (var(--end) - var(--start)) / var(--scale) * (100% - 6px));
  margin-inline-start: calc(var(--start) / var(--scale) * (100% - 6px));
}
:is([data-kind="run"], [data-kind="node"]) .bar::before { opacity: .45; }
[data-kind="wait"] .bar::before { background: repeating-linear-gradient(120deg, var(--tone) 0 3px, transparent 3px 5px); }

.details { display: grid; grid-template-columns: 100%; gap: 9px; padding: 9px 12px 12px; border-block: 1px solid var(--line); }
dl { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 2px 14px; margin: 0; }
dt, .title { color: var(--muted); font-size: 12px; }
dd { margin: 0; font: 12px / 1.45 var(--mono); overflow-wrap: anywhere; }
pre {
  max-height: 240px; margin: 3px 0 0; padding: 7px 9px; border-radius: 6px; overflow-y: auto; background: var(--shade);
  font: 12px / 1.45 var(--mono); white-space: pre-wrap; overflow-wrap: anywhere;
}
[data-text="error"] pre { color: var(--bad); }

@container (width >= 640px) {
  .timeline summary { grid-template-columns: minmax(0, 1fr) 120px 52px 32%; padding-block: 5px; }
  .bar { grid-column: auto; height: 10px; }
  .details { padding-inline-start: calc(var(--indent) + 14px); }
}
@media (pointer: coarse) { button, select { min-height: 34px; } }
`
