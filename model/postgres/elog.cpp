#include "model/postgres/elog.hpp"

namespace walsim::model {

void ereport(const Backend& me, Error error, const char* level) {
  sim::note(sim::kErrorNote, [&] { return level + (":  " + error.message); });
  sim::report(fact::ErrorRaised{me, error});
  throw std::move(error);
}

}  // namespace walsim::model
