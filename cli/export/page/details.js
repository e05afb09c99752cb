// The page's text: the verdict, one step in full, shared memory, and where two runs part.

const EVENTS_AFTER_PARTING = 5;

// A trace leaves out a value that is empty.
const EMPTY = '""';

function outcomeOf(run) {
  if (run.failure) return make('span.bad', run.outcome);
  return make(run.remark ? 'span.doubt' : 'span.good', 'nothing is violated on this one schedule');
}

function verdictOf(run) {
  const {message = '', error = ''} = run.failure ?? {};
  const facts = [run.name, counted(run.length, 'step')].filter(Boolean).join(', ');
  return [
    make('h1', `${run.trace.scenario}: `, outcomeOf(run), make('span.faint', ` ${facts}`)),
    message && !error.includes(message) && make('p', message),
    error && (error === message || !message.includes(error)) && make('p', make('code.bad', error)),
    run.setup && make('p.function', run.setup),
    run.remark && make('p.doubt', run.remark),
  ];
}

function effectLine(run, effect) {
  const changed = effect.write ?? effect.set;
  if (effect.monitor || 'get' in effect) return null;
  if ('read' in effect) return make('p.mono', `sees ${effect.read} = ${effect.value ?? EMPTY}`);
  if ('note' in effect) return flagged(make('p', effect.value), {bad: effect.note === 'error'});
  if ('fail' in effect) return make('p.bad', run.deed);
  if ('restart' in effect) return make('p', `restarts ${effect.restart}`);
  return effect.value !== effect.was &&
      make('p.mono', `${changed} := ${effect.value ?? EMPTY}`,
           effect.was && make('span.faint', ` (was ${effect.was})`));
}

function stepDetails(run, position, goTo) {
  const step = run.step(position);
  if (!step) return heading('Before the first step');
  const written = new Set(step.effects.filter((e) => e.value !== e.was).map((e) => e.write));
  return [
    heading(`Step ${position}, ${step.process}:`, actionOf(step)),
    make('p.function', step.stack.join(' › ')),
    run.causesOf(position).map(
        (arrow) => button(causeText(arrow), () => goTo(arrow.from), `button.${arrow.kind}`)),
    step.timeout && make('p.doubt', `times out (${timerOf(step)})`),
    step.choices.map(({question, answer}) => make('p', `chooses ${question}: ${answer}`)),
    step.effects.filter((effect) => !('read' in effect && written.has(effect.read)))
        .map((effect) => effectLine(run, effect)),
  ];
}

function cellTable(run, position) {
  const touched = new Set(run.step(position)?.effects.map((effect) => effect.write ?? effect.read));
  const row = ([name, value]) => flagged(
      make('tr', make('td', name), make('td', value || EMPTY)), {touched: touched.has(name)});
  return make('table.mono', [...run.cellsAt(position)].map(row));
}

function setupOf({trace}) {
  const save = () => {
    const file = new Blob([JSON.stringify(trace)], {type: 'application/json'});
    Object.assign(make('a'), {href: URL.createObjectURL(file), download: 'page.trace.json'})
        .click();
  };
  const rows = [
    ['model', trace.model], ['properties', trace.properties.join(', ')],
    ...Object.entries(trace.settings)
  ];
  return [
    make(
        'p', button('Save the trace', save), ' for ', make('code', 'walsim replay'), ' or ',
        make('code', 'explore')),
    make('table.mono', rows.map((row) => make('tr', row.map((cell) => make('td', String(cell)))))),
  ];
}

// The step at which the runs part, and the next events of the process that takes it.
function eventsAfterParting(run, partsAt) {
  const first = run.step(partsAt);
  if (!first) return make('div.faint', 'has ended');
  const lines = [];
  for (let number = partsAt; number <= run.length && lines.length < EVENTS_AFTER_PARTING;
       number++) {
    const step = run.step(number);
    const notes = notesOf(step).map((note) => note.text);
    if (number > partsAt && (step.process !== first.process || notes.length === 0)) continue;
    lines.push(make(
        'div', make('span.number', number), step.process, ' ',
        shortNames(notes.join('; ') || actionOf(step))));
  }
  return lines;
}

function partingOf(one, other, goTo) {
  const partsAt = other.sameUpTo + 1;
  if (partsAt > Math.max(one.length, other.length))
    return make('b', 'Both runs take the same steps.');
  const row = (cell) => make('tr', [one, other].map(cell));
  return [
    make('b', `The runs part at step ${partsAt}. `),
    button('Go there', () => goTo(partsAt)),
    make(
        'table', row((run) => make('th', run.name)),
        row((run) => make('td', eventsAfterParting(run, partsAt))),
        row((run) => make('td', 'In the end, ', outcomeOf(run)))),
  ];
}
