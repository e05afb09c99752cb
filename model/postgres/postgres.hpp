// All of the modelled PostgreSQL. Its functions keep PostgreSQL's names, and no .cpp file here
// defines a file-local name, so that a copy of any function compiles wherever this is included.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "model/postgres/access/heapam.hpp"
#include "model/postgres/access/xlog.hpp"
#include "model/postgres/access/xlogreader.hpp"
#include "model/postgres/access/xlogrecovery.hpp"
#include "model/postgres/access/xlogwait.hpp"
#include "model/postgres/elog.hpp"
#include "model/postgres/events.hpp"
#include "model/postgres/postmaster/postmaster.hpp"
#include "model/postgres/replication/slot.hpp"
#include "model/postgres/replication/syncrep.hpp"
#include "model/postgres/replication/walreceiver.hpp"
#include "model/postgres/replication/walsender.hpp"
#include "model/postgres/storage/bufmgr.hpp"
#include "model/postgres/storage/fd.hpp"
#include "model/postgres/storage/lwlock_queue.hpp"
#include "sim/base/errors.hpp"
