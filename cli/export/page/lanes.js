// The rows as cards, in a lane for each process.

// Of a longer list, only so many rows around the position are in the document.
const MOST_ROWS = 300;

// In pixels.
const LANE_GAP = 30;
const NARROWEST_LANE = 120;
const CARD_PADDING = 18;
const LETTER_WIDTH = 7;

const LONGEST_NAME = 48;  // in letters

function causeText({kind, name, from}) {
  if (kind === 'wakeup') return `woken by step ${from}`;
  if (kind === 'missed') return `too late for step ${from}`;
  return `${name} from step ${from}`;
}

function functionLabel(name) {
  return name && [' ', make('span.function', name)];
}

// For a step on which the model has no sentence.
function plainLine(step, namesFunction) {
  const text = actionOf(step) + (step.timeout ? ', until a timeout' : '');
  return {text, in: namesFunction && step.stack.at(-1)};
}

class Lanes {
  // `page` has the run and the position, and takes goTo() and relist().
  constructor(page, container) {
    Object.assign(this, {page, container, rows: [], shown: [], start: 0});
    new ResizeObserver(() => this.redrawArrows()).observe(container);
  }

  setRows(rows) {
    this.rows = rows;
    const active = new Set(rows.map((row) => row.process));
    this.processes = this.page.run.lanes.filter((process) => active.has(process));
    this.shown = [];
    // A lane that has more to say is wider.
    const said = groupBy(rows.filter((row) => !row.minor), (row) => row.process);
    const least = this.processes.map((process) => this.leastWidth(process));
    const widths = this.processes.map((process, i) => {
      const share = (said.get(process)?.length ?? 0) / rows.length;
      return `minmax(${least[i]}px, ${(share > 0 ? 1.3 : 1.1) + 2 * share}fr)`;
    });
    const total = least.reduce((sum, width) => sum + width + LANE_GAP, LANE_GAP);
    // Where the lanes do not fit side by side, there is one, and each card names its process.
    this.isOneLane = total > this.container.parentElement.clientWidth;
    styled(this.container, {'--widths': !this.isOneLane && widths.join(' ') || 'minmax(0, 1fr)'});
  }

  // No name need be broken in a lane this wide.
  leastWidth(process) {
    const names = this.rows.filter((row) => row.process === process).flatMap((row) => {
      const step = row.wait ?? (row.kind === 'step' ? this.page.run.step(row.last) : null);
      const lines = row.lines?.length > 0 ? row.lines : step ? [plainLine(step, true)] : [];
      const indent = '_'.repeat(row.depth ?? 0);
      const texts = lines.flatMap((line) => [line.text, line.in]);
      return [row.call?.name, row.wait?.stack.at(-1), ...texts]
          .filter(Boolean)
          .flatMap((text) => shortNames(text).split(BREAKS))
          .map((name) => indent + name);
    });
    const longest = names.reduce((most, name) => Math.max(most, name.length), 0);
    return Math.max(NARROWEST_LANE, Math.min(longest, LONGEST_NAME) * LETTER_WIDTH + CARD_PADDING);
  }

  // The last row that begins at or before the position.
  indexAt(position) {
    return this.rows.findLastIndex((row) => row.first <= Math.min(row.last, position));
  }

  show(position) {
    const index = Math.max(0, this.indexAt(position));
    if (index < this.start || index >= this.start + this.shown.length) {
      this.render(index - MOST_ROWS / 2);
    }
    this.mark(position);
    const nearest = {block: 'nearest', inline: 'nearest'};
    if (position === this.page.run.length) this.container.lastElementChild.scrollIntoView(nearest);
    this.shown[index - this.start]?.card.scrollIntoView(nearest);
  }

  // Lights the position's card, or draws a line where it would be.
  mark(position) {
    const current = this.rows[this.indexAt(position)];
    for (const {row, element, card} of this.shown) {
      const isHere = row === current && position <= row.last;
      flagged(card, {current: isHere});
      flagged(element, {now: row === current && !isHere});
    }
  }

  render(start) {
    this.start = Math.max(0, Math.min(start, this.rows.length - MOST_ROWS));
    const end = this.start + MOST_ROWS;
    this.shown = this.rows.slice(this.start, end).map((row) => {
      const card = this.card(row);
      if (row.kind !== 'banner') {
        const lane = this.isOneLane ? 0 : this.processes.indexOf(row.process);
        styled(card, {'grid-column': lane + 1, '--depth': row.depth ?? 0});
        if (this.isOneLane) card.prepend(make('b.who', row.process));
      }
      return {row, card, element: make('div.row', card)};
    });
    this.svg = makeSvg('svg');
    fill(
        this.container, this.svg,
        !this.isOneLane && make('div.row.heads', this.processes.map((name) => make('b', name))),
        this.start > 0 && this.more('Earlier steps', this.rows[this.start].first - 1),
        this.shown.map(({element}) => element),
        end < this.rows.length && this.more('Later steps', this.rows[end].first), this.legend());
    this.redrawArrows();
  }

  more(label, position) {
    const go = () => {
      this.shown = [];
      this.page.goTo(position);
    };
    return make('div.row', button(label, go, 'button.banner'));
  }

  legend() {
    const meanings = {
      saw: '→ the write that a read saw',
      wakeup: '→ a wakeup',
      missed: '⇢ a read that came too early'
    };
    const kinds = new Set(this.visibleArrows().map((arrow) => arrow.kind));
    return make('div.legend', [...kinds].map((kind) => make(`span.${kind}`, meanings[kind])));
  }

  card(row) {
    if (row.kind === 'banner') return make(`div.banner.${row.tone}`, row.text);
    if (row.kind === 'call') return this.callCard(row);
    return row.kind === 'wait' ? this.waitCard(row) : this.stepCard(row);
  }

  // A minor step gets one line. Causes are spelled out only where an arrow alone would puzzle.
  stepCard(row) {
    const {run} = this.page;
    const step = run.step(row.last);
    const fails = run.failsAt(row.last);
    const minor = row.minor && !fails;
    const lines = row.lines.filter((line) => line.text !== run.deed);
    if (row.showsAction || lines.length === 0) lines.unshift(plainLine(step, !row.showsAction));
    const puzzles = (arrow) => arrow.kind !== 'saw' || (fails && arrow.name !== step.target);
    const causes = run.causesOf(row.last).filter(puzzles);
    const drawLine = (line, i) => make(
        'div', i === 0 && make('span.number', row.last), i > (row.showsAction ? 1 : 0) && 'then ',
        shortNames(line.text),
        !minor && !row.showsAction && line.in !== lines[i + 1]?.in && functionLabel(line.in));
    const drawCause = (arrow, i) => make(`span.${arrow.kind}`, i > 0 && ', ', causeText(arrow));
    const card = make(
        'div.card', (minor ? lines.slice(0, 1) : lines).map(drawLine),
        !minor && causes.length > 0 && make('div.cause', causes.map(drawCause)),
        fails && make('b.bad', `✗ ${run.deed}`));
    card.title = lines.map((line) => line.text).join('\n');
    card.onclick = () => this.page.goTo(row.last);
    return flagged(card, {minor, fails, fault: run.highlights.get(row.last)?.some((e) => e.fault)});
  }

  callCard({call, first, last}) {
    const label = call.open ?
        `▾ ${call.name}` :
        [`▸ ${call.name} `, make('span.faint', counted(last - first + 1, 'step'))];
    const card = button(label, () => {
      call.open = !call.open;
      this.page.relist();
    }, 'button.card.call');
    card.setAttribute('aria-expanded', Boolean(call.open));
    card.dataset.key = `${call.name} ${first}`;
    return card;
  }

  waitCard({wait, stuck}) {
    const until = wait.timeout ? `, until a timeout (${timerOf(wait)})` : '';
    const card = make(
        'div.card', `waits in ${wait.stack.at(-1) ?? wait.operation}${until}`,
        stuck && functionLabel(actionOf(wait)),
        stuck && make('div', make('b.bad', `✗ ${this.page.run.deed}`)));
    card.onclick = () => this.page.goTo(this.page.run.length);
    return flagged(card, {fails: stuck, minor: !stuck});
  }

  // Those whose two ends are in the document, each with its cards.
  visibleArrows() {
    const cards = new Map();
    for (const {row, card} of this.shown) {
      for (let number = row.first; number <= row.last; number++) cards.set(number, card);
    }
    return this.page.run.arrows
        .map(({kind, from, to}) => ({kind, from: cards.get(from), to: cards.get(to)}))
        .filter(({from, to}) => from && to && from !== to);
  }

  redrawArrows() {
    if (this.svg) drawArrows(this.svg, this.visibleArrows());
  }
}
