// AdvanceXLInsertBuffer() without WALBufMappingLock, as commits 6a2275b895 and bc22dc0e0d had it.
// Both were reverted.
#pragma once

#include "model/patches/patch.hpp"

namespace walsim::model {

// The parts of AdvanceXLInsertBuffer() that do not need that lock.
void write_out_old_page(Backend& me, Lsn OldPageRqstPtr, TimeLine tli);
void initialize_page(Backend& me, Lsn NewPageBeginPtr, Lsn OldPageEndPtr, TimeLine tli);

}  // namespace walsim::model
