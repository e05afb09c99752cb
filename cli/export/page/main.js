// The page's state and its controls. The address keeps the state:
// #run=0&other=1&view=summary&step=12.

class Page {
  constructor({runs, parts}) {
    this.runs = runs.map((run) => new Run(run, parts));
    this.lanes = new Lanes(this, byId('lanes'));
    byId('cells').open = !this.runs[0].usesWal;
    byId('cells').hidden = this.runs.every((run) => run.usedCells.size === 0);
    this.connectControls();
    this.followAddress();
  }

  connectControls() {
    byId('controls').hidden = false;
    byId('runs').hidden = this.runs.length === 1;
    byId('slider').oninput = (event) => this.goTo(Number(event.target.value));
    byId('back').onclick = () => this.goTo(this.position - 1);
    byId('forward').onclick = () => this.goTo(this.position + 1);
    byId('cells').ontoggle = () => this.showCells();
    addEventListener('resize', () => this.relist());
    addEventListener('hashchange', () => this.followAddress());
    addEventListener('keydown', (event) => {
      const position = this.positionForKey(event.key);
      if (position === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      this.goTo(position);
    });
  }

  positionForKey(key) {
    const stops = this.lanes.rows.filter((row) => row.first <= row.last);
    switch (key) {
      case 'ArrowLeft':
        return this.position - 1;
      case 'ArrowRight':
        return this.position + 1;
      case 'ArrowUp':
        return stops.findLast((row) => row.last < this.position)?.last ?? 0;
      case 'ArrowDown':
        return stops.find((row) => row.last > this.position)?.last ?? this.run.length;
      case 'Home':
        return 0;
      case 'End':
        return this.run.length;
      default:
        return undefined;
    }
  }

  followAddress() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    const run = this.runs[parseInt(wanted.get('run'), 10)] ?? this.runs[0];
    this.other = this.runs[parseInt(wanted.get('other'), 10) || 1] ?? this.runs[1];
    const step = parseInt(wanted.get('step'), 10);
    this.select(run, wanted.get('view') ?? 'summary', Number.isNaN(step) ? run.length : step);
    if (this.runs.length > 1 && !location.hash) byId('story').scrollTop = 0;
  }

  // The first run is compared with the other one that was last looked at.
  select(run, view, position) {
    const views = [...VIEWS.keys()].filter((name) => name !== 'summary' || run.failure);
    this.run = run;
    this.view = views.includes(view) ? view : views[0];
    this.other = run === this.runs[0] ? this.other : run;
    const tab = (label, isOn, choose) => {
      const element = button(label, () => {
        choose();
        this.keepInAddress();
      });
      element.setAttribute('aria-pressed', isOn);
      return element;
    };
    const runTab = (each) =>
        tab(each.name, each === run, () => this.select(each, view, this.position));
    const viewTab = (name) =>
        tab(VIEWS.get(name).label, name === this.view, () => this.select(run, name, this.position));
    fill(byId('runs'), this.runs.map(runTab));
    fill(byId('views'), views.map(viewTab));
    fill(byId('verdict'), verdictOf(run));
    fill(
        byId('parting'),
        this.other && partingOf(this.runs[0], this.other, (step) => this.goTo(step)));
    fill(byId('setup').lastElementChild, setupOf(run));
    byId('slider').max = run.length;
    this.list();
    this.show(position);
  }

  list() {
    const same = this.other?.sameUpTo;
    const differs = same < Math.max(this.runs[0].length, this.other?.length);
    this.lanes.setRows(rowsOf(this.run, this.view, differs ? same + 1 : null));
  }

  // After a fold, or a change of size. The reader's place stays where it is.
  relist() {
    const {start} = this.lanes;
    const {scrollTop} = byId('story');
    this.list();
    this.lanes.render(start);
    this.lanes.mark(this.position);
    byId('story').scrollTop = scrollTop;
  }

  goTo(position) {
    this.show(position);
    this.keepInAddress();
  }

  show(position) {
    this.position = Math.max(0, Math.min(position, this.run.length));
    byId('slider').value = this.position;
    fill(byId('position'), `after step ${this.position} of ${this.run.length}`);
    fill(byId('picture'), drawServers(this.run, this.position));
    fill(byId('details'), stepDetails(this.run, this.position, (step) => this.goTo(step)));
    this.showCells();
    this.lanes.show(this.position);
  }

  showCells() {
    if (byId('cells').open)
      fill(byId('cells').lastElementChild, cellTable(this.run, this.position));
  }

  // Browsers limit how often an address may change, so this waits for a pause.
  keepInAddress() {
    clearTimeout(this.addressTimer);
    const other = this.runs.length > 2 ? `&other=${this.runs.indexOf(this.other)}` : '';
    const run = this.runs.indexOf(this.run);
    const address = `#run=${run}${other}&view=${this.view}&step=${this.position}`;
    this.addressTimer = setTimeout(() => history.replaceState(null, '', address), 300);
  }
}

new Page(JSON.parse(byId('data').textContent));
