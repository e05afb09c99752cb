// How walsenders were woken before condition variables, and a repair for the gap that those left.
#pragma once

#include "model/patches/patch.hpp"

namespace walsim::model {

// The repair's second look: whether there is WAL up to `wanted`, or other news for the client.
extern const sim::Function<bool(WalSender& sender, Lsn wanted)> WalSndHasNews;

}  // namespace walsim::model
