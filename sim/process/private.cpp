#include "sim/process/private.hpp"

#include "sim/process/process.hpp"

namespace walsim::sim {

PrivateBase::~PrivateBase() {
  if (context_ == nullptr) return;
  PrivateBase** link = &context_->newest_private;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

void PrivateBase::refuse_use() const {
  break_rule(
      "uses a sim::Private that it did not create. A Private belongs to one process: make it a "
      "local variable of that process's body, and share only through cells");
}

}  // namespace walsim::sim
