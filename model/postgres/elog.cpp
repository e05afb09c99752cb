#include "model/postgres/elog.hpp"

#include <fmt/core.h>

namespace walsim::model {

void elog(const char* level, std::string_view message, std::string_view kind) {
  sim::note(kind, [&] { return fmt::format("{}:  {}", level, message); });
  sim::report(sim::Complaint{message});
}

void ereport(const Backend& me, Error error, const char* level) {
  if (sim::find_global<CriticalSection>() != nullptr) level = "PANIC";
  elog(level, error.message, sim::kErrorNote);
  sim::report(fact::ErrorRaised{me, error});
  throw std::move(error);
}

}  // namespace walsim::model
