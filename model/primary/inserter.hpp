// A client's backend, as far as it writes WAL: access/transam/xact.c.
#pragma once

#include "model/server/backend.hpp"
#include "model/systems/workload.hpp"

namespace walsim::model {

// Returns the end of the commit record; invalid if a wait for the standby was cancelled.
extern const sim::Function<Lsn(Backend& me, Size bytes, bool synchronous)> RecordTransactionCommit;

// Does one operation. Takes and returns XactLastRecEnd, the end of the last record inserted.
Lsn perform(Backend& me, const Operation& operation, Lsn XactLastRecEnd);

extern const sim::Function<void(Backend& me, const Operations& operations)> PostgresMain;

}  // namespace walsim::model
