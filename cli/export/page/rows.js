// What each view lists. A row stands for the steps from `first` to `last`; one that stands for none
// has the `last` of the row before it, so that rows stay in order.

function stepRow(run, number, more = {}) {
  const step = run.step(number);
  const notes = notesOf(step);
  const lines = notes.length > 0 ? notes : run.highlights.get(number) ?? [];
  return {kind: 'step', process: step.process, first: number, last: number, lines, ...more};
}

// Of a step's notes, it keeps those that the summary picked. A crash keeps all.
function decisiveRow(run, number) {
  const lines = run.highlights.get(number);
  return stepRow(run, number, lines && !run.crashesAt(number) ? {lines} : {});
}

function allNumbers(run) {
  return Array.from(run.steps, (step, i) => i + 1);
}

// The decisive steps, and in a lighter hand those that their arrows come from.
function summaryRows(run) {
  const decisive = new Set(run.highlights.keys());
  if (run.failsAt(run.length)) decisive.add(run.length);
  const shown = new Set(decisive);
  for (const {from, to} of run.arrows)
    if (decisive.has(to)) shown.add(from);
  const missed = new Set(run.arrows.filter((a) => a.kind === 'missed').map((a) => a.from));
  return [...shown]
      .sort((a, b) => a - b)
      .map(
          (number) => decisive.has(number) ? decisiveRow(run, number) :
                                             stepRow(run, number, {minor: !missed.has(number)}));
}

function eventRows(run) {
  const ends = new Set(run.arrows.flatMap((arrow) => [arrow.from, arrow.to]));
  const rows = allNumbers(run).map((number) => stepRow(run, number));
  if (!run.steps.some((step) => notesOf(step).length > 0)) return rows;
  return rows.filter((row) => row.lines.length > 0 || ends.has(row.last) || row.last === run.length)
      .map((row) => ({...row, minor: row.lines.length === 0 && !run.arrowsTo.has(row.last)}));
}

// Every step within its calls. After another process's turn, the calls in progress are repeated.
function callRows(run) {
  const rows = [];
  let listed = [];
  for (const number of allNumbers(run)) {
    const {process, calls} = run.step(number);
    const folded = calls.findIndex((call) => !call.open);
    const visible = folded < 0 ? calls : calls.slice(0, folded + 1);
    visible.forEach((call, depth) => {
      if (listed[depth] === call) return;
      rows.push({kind: 'call', process, call, depth, first: number, last: number - 1});
    });
    listed = visible;
    if (folded >= 0) {
      rows.at(-1).last = number;
    } else {
      rows.push(stepRow(run, number, {depth: calls.length, showsAction: true}));
    }
  }
  return rows;
}

function insertBanner(rows, beforeStep, text, tone) {
  const place = rows.findIndex((row) => Math.max(row.first, row.last) >= beforeStep);
  const last = place < 0 ? rows.at(-1)?.last ?? 0 : rows[place - 1]?.last ?? 0;
  rows.splice(
      place < 0 ? rows.length : place, 0, {kind: 'banner', text, tone, first: last + 1, last});
}

const VIEWS = new Map([
  ['summary', {label: 'Summary', rows: summaryRows}],
  ['events', {label: 'All events', rows: eventRows}],
  ['calls', {label: 'Calls and steps', rows: callRows}],
]);

function rowsOf(run, view, partsAt) {
  const rows = VIEWS.get(view).rows(run);
  const failure = run.failure;
  for (const number of allNumbers(run)) {
    if (!run.crashesAt(number)) continue;
    const server = run.step(number).process.replace(/\.?crash$/, '') || 'primary';
    insertBanner(rows, number + 1, `The ${server} restarts`, 'doubt');
  }
  if (partsAt !== null) insertBanner(rows, partsAt, `The runs part at step ${partsAt}`, 'doubt');
  if (failure?.moment === 'loop') {
    const steps = `steps ${failure.loop_start} to ${run.length}`;
    insertBanner(rows, failure.loop_start, `From here on, ${steps} repeat for ever`, 'bad');
    insertBanner(rows, Infinity, `↺ and back to step ${failure.loop_start}`, 'bad');
  }
  if (run.waiting.length > 0) insertBanner(rows, Infinity, 'No process can run now', 'faint');
  for (const wait of run.waiting) {
    const stuck = failure.moment === 'deadlock' ? !wait.timeout : wait.process === failure.process;
    rows.push({
      kind: 'wait',
      process: wait.process,
      wait,
      stuck,
      first: run.length + 1,
      last: run.length
    });
  }
  return rows;
}
