// What writing WAL tells those who count and price it.
#pragma once

#include "model/wal/lsn.hpp"

namespace walsim::model {

// One pwrite() from the ring.
struct WalWritten {
  Lsn start;
  Size count;
};

// A page of the ring has been zeroed and given its header.
struct RingPageInitialized {};

}  // namespace walsim::model
