// utils/elog.h: errors, in PostgreSQL's own words.
#pragma once

#include <optional>
#include <string>

#include "model/wal/lsn.hpp"

namespace walsim::model {

struct Backend;

enum class Cause : std::uint8_t {
  impossible,      // a PANIC, or an ERROR that correct code never raises
  unreadable_wal,  // the WAL at `lsn` is gone or invalid
  unflushed_wal,   // a client wants to stream from `lsn`, which is past the flush position
  environment,     // a fault of the operating system or a client
};

struct Error {
  Cause cause;
  std::string message;
  Lsn lsn{};
};

// Reported just before an error is thrown.
struct ErrorRaised {
  const Backend& backend;
  const Error& error;
};

[[noreturn]] void ereport(const Backend& me, Error error);
[[noreturn]] void panic(const Backend& me, std::string message, Cause cause = Cause::impossible);

// Returns the error that `body` raised. A fiber must take no step inside a catch block, so any
// cleaning up comes afterwards.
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
