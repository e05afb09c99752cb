// The drawing of each server: positions, ring, files and descriptors. What the step touches is lit.

const PAGE_BYTES = 8192;

function lsnText(lsn) {
  const hex = (number) => number.toString(16).toUpperCase();
  return `${hex(Math.floor(lsn / 2 ** 32))}/${hex(lsn % 2 ** 32)}`;
}

function heading(title, remark) {
  return make('h2', title, remark && make('span.faint', ` ${remark}`));
}

// `place` is the address that the page should have, if it is in a file.
function drawPage(page, place) {
  const isOld = place !== undefined && 'address' in page && page.address !== place;
  const pieces =
      page.pieces.length > 0 || page.used === 0 ? page.pieces : [{from: 0, to: page.used}];
  const percent = (bytes) => `${100 * bytes / PAGE_BYTES}%`;
  const blank = !('address' in page) && page.used === 0;
  const label = 'address' in page ? `page ${lsnText(page.address)}` : blank ? 'zeros' : 'no header';
  const box = make(
      'div.page',
      pieces.map(
          (piece) => styled(
              flagged(make('div.piece'), {leftover: piece.leftover || isOld}),
              {left: percent(piece.from), width: percent(piece.to - piece.from)})),
      make('span', label));
  box.title = page.text;
  const remark = isOld ? `left over where ${lsnText(place)} belongs` :
                         page.pieces.some((piece) => piece.leftover) && 'with older records';
  return make(
      'div', flagged(box, {blank, torn: page.torn}),
      page.torn && make('div.cause.bad', 'torn by the crash'),
      remark && make('div.cause.doubt', remark));
}

function drawPositions(run, server, target) {
  const span = Math.max(1, run.highestLsn - run.lowestLsn);
  return make('div.positions', server.positions.map(({label, cell, lsn}) => [
    flagged(make('span', label), {touched: cell === target}),
    make('code', lsn > 0 ? lsnText(lsn) : 'none yet'),
    styled(make('div.gauge'), {width: `${100 * Math.max(0, lsn - run.lowestLsn) / span}%`}),
  ]));
}

function drawRing(server, target) {
  return make('div.pages', server.ring.map(({index, xlblocks, page}) => {
    const touched =
        [`${server.prefix}xlblocks[${index}]`, `${server.prefix}pages[${index}]`].includes(target);
    const slot =
        make('div.slot', make('code', `xlblocks[${index}] = ${lsnText(xlblocks)}`), drawPage(page));
    return flagged(slot, {touched});
  }));
}

// Who has the file open, and who wrongly believes so.
function drawPointers(file, descriptors) {
  const pointer = (d, text) =>
      flagged(make('div.pointer', `▲ ${d.process}'s ${text}`), {bad: d.disagree});
  return [
    descriptors.filter((d) => d.file === file.name)
        .map((d) => pointer(d, `${d.variable} is open here`)),
    descriptors.filter((d) => d.disagree && d.file !== file.name && d.segno === String(file.segno))
        .map((d) => pointer(d, `${d.segnoVariable} names this segment`)),
  ];
}

function drawFile(file, server, target) {
  const pages = file.pages.map((page, i) => drawPage(page, file.start + i * PAGE_BYTES));
  const written = file.written !== null && `${counted(file.written, 'page')} written`;
  const box = make(
      'div.file', make('code', file.name), make('span.faint', ` segment ${file.segno}`),
      file.unsynced && make('span.doubt', ', not synced'),
      pages.length > 0 ? make('div.pages', pages) : written && make('div.faint', written),
      drawPointers(file, server.descriptors));
  return flagged(box, {touched: file.cell === target});
}

function drawDescriptor(d) {
  const fate = d.file === d.openedAs ? '' : d.file ? `, now ${d.file}` : ', unlinked';
  const file = d.openedAs ? `on ${d.openedAs}${fate}` : 'closed';
  const segno = d.segno && `, ${d.segnoVariable} = ${d.segno}`;
  const line = make(
      'div.descriptor', `${d.process} `, make('code', shortNames(`${d.variable} ${file}${segno}`)),
      d.disagree && make('div', make('b', 'The descriptor is not for that segment.')));
  return flagged(line, {bad: d.disagree});
}

function section(title, items, content, remark) {
  return items.length > 0 && [heading(title, remark), content];
}

function drawFiles(run, server, target) {
  // A real server keeps many files that nobody uses.
  const isUsed = (file) => server.descriptors.some((d) => d.file === file.name);
  const shown = server.files.filter((file) => file.written !== null || isUsed(file));
  const others = server.files.filter((file) => !shown.includes(file)).map((file) => file.name);
  return run.usesWal && [
    section('Positions', server.positions, drawPositions(run, server, target)),
    section('Files in pg_wal', server.files, [
      shown.map((file) => drawFile(file, server, target)),
      others.length > 0 &&
          make('div.faint', 'Not open: ', make('code', shortNames(others.join(', ')))),
    ]),
  ];
}

function drawMemory(run, server, target) {
  const whole = server.ring.length === server.ringSize;
  const ring = server.ring.some((slot) => slot.xlblocks > 0) ? server.ring : [];
  const descriptors = server.descriptors.filter((d) => d.segno || !d.file);
  const waits = server.waits.map(
      ({cell, text}) => flagged(
          make('div', make('code', cell.slice(server.prefix.length)), ` ${text}`),
          {touched: cell === target}));
  return [
    run.usesWal && section('Descriptors', descriptors, descriptors.map(drawDescriptor)),
    run.usesWal && section('Ring of WAL buffers', ring, drawRing(server, target),
        whole ? 'xlblocks is where a page ends' : `the newest of ${server.ringSize} slots`),
    section('Locks, latches and wait lists', waits, make('div.waits', waits)),
  ];
}

// Every server's positions and files come before anything else, so that they can be compared.
function drawServers(run, position) {
  const servers = run.serversAt(position);
  const target = run.step(position)?.target;
  const isOne = servers.length === 1;
  const part = (server, content, remark) => {
    const name = server.prefix.replace(/\.$/, '') || 'primary';
    const title = (!isOne || server.prefix || remark) &&
        make('h3', name, remark && make('span.doubt', ` ${remark}`));
    return [content].flat(Infinity).some(Boolean) && make('div', title, content);
  };
  return [
    servers.map((server) => part(server, drawFiles(run, server, target), server.state)),
    servers.map((server) => part(server, drawMemory(run, server, target))),
  ];
}
