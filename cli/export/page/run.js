// One trace. Steps count from 1, and position N is the moment after step N.

function actionOf(step) {
  return step.target ? `${step.operation} ${step.target}` : step.operation;
}

function notesOf(step) {
  return step.effects.filter((e) => 'note' in e).map((e) => ({text: e.value, in: e.in}));
}

function timerOf({timeout}) {
  const ms = timeout.nanoseconds / 1e6;
  return `${timeout.timer}, ${ms < 1000 ? `${ms} ms` : `${ms / 1000} s`}`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

class Run {
  constructor(data, parts) {
    Object.assign(this, data, {parts});
    const complete = (step) => ({stack: [], effects: [], choices: [], ...step});
    this.steps = this.trace.steps.map(complete);
    this.length = this.steps.length;
    this.failure = this.trace.failure;
    this.waiting = (this.failure?.waiting ?? []).map(complete);
    this.highlights = groupBy(this.summary, (event) => event.step);
    this.arrowsTo = groupBy(this.arrows, (arrow) => arrow.to);
    this.findCalls();
    this.findLsnRange();
    this.findUsedCells();
  }

  step(number) {
    return this.steps[number - 1];
  }

  causesOf(number) {
    return this.arrowsTo.get(number) ?? [];
  }

  crashesAt(number) {
    return this.step(number).effects.some((effect) => 'restart' in effect);
  }

  failsAt(number) {
    return this.failure?.moment === 'step' && number === this.length;
  }

  // Gives each step its `calls`. One call is the same object in all its steps.
  findCalls() {
    const latest = new Map();
    for (const step of this.steps) {
      const before = latest.get(step.process) ?? [];
      let same = true;
      step.calls = step.stack.map((name, depth) => {
        same &&= before[depth]?.name === name;
        return same ? before[depth] : {name};
      });
      latest.set(step.process, step.calls);
      for (const effect of step.effects)
        if ('restart' in effect) latest.delete(effect.restart);
    }
    for (const number of this.highlights.keys()) {
      for (const call of this.step(number).calls) call.open = true;
    }
  }

  // All positions are drawn to one scale.
  findLsnRange() {
    this.lowestLsn = Infinity;
    this.highestLsn = 0;
    for (const picture of new Set(this.pictures)) {
      for (const {lsn} of this.parts[picture].flatMap((server) => this.parts[server.positions])) {
        if (lsn > 0) this.lowestLsn = Math.min(this.lowestLsn, lsn);
        this.highestLsn = Math.max(this.highestLsn, lsn);
      }
    }
  }

  // Some models have a server only for its latches, and never touch its WAL.
  findUsedCells() {
    const effects = [...this.steps, ...this.waiting].flatMap((step) => step.effects);
    this.usedCells = new Set(effects.map((effect) => effect.write ?? effect.read).filter(Boolean));
    this.usesWal = [0, this.length].flatMap((position) => this.serversAt(position))
                       .flatMap((server) => [...server.positions, ...server.files])
                       .some(({cell}) => this.usedCells.has(cell));
  }

  serversAt(position) {
    return this.parts[this.pictures[position]].map((server) => {
      const parts = ['positions', 'ring', 'files', 'descriptors', 'waits'];
      return {...server, ...Object.fromEntries(parts.map((key) => [key, this.parts[server[key]]]))};
    });
  }

  cellsAt(position) {
    const cells =
        new Map(Object.entries(this.trace.cells).filter(([name]) => this.usedCells.has(name)));
    for (const step of this.steps.slice(0, position)) {
      for (const effect of step.effects)
        if ('write' in effect) cells.set(effect.write, effect.value);
    }
    return cells;
  }
}
