// utils/elog.h: errors, in PostgreSQL's own words.
#pragma once

#include <optional>
#include <string>

#include "model/postgres/backend.hpp"

namespace walsim::model {

// START_CRIT_SECTION(): while one of these lives, an ERROR is a PANIC.
struct CriticalSection {
  const sim::Global<CriticalSection> global{*this};
};

// A complaint after which the process goes on. `kind` is that of its note.
void elog(const char* level, std::string_view message, std::string_view kind);

[[noreturn]] void ereport(const Backend& me, Error error, const char* level = "ERROR");

[[noreturn]] inline void panic(const Backend& me, std::string message,
                               Cause cause = Cause::impossible) {
  ereport(me, {cause, std::move(message)}, "PANIC");
}

// Returns the error that `body` raised.
template <class Body>
std::optional<Error> PG_TRY(const Body& body) {
  try {
    body();
    return std::nullopt;
  } catch (Error& error) {
    return std::move(error);
  }
}

}  // namespace walsim::model
