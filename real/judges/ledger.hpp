// What the inserters have put into the WAL.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "model/wal/lsn.hpp"

namespace walsim::real {

// What a commit is to outlive.
enum class Promise : std::uint8_t {
  nothing,
  clean_stop,
  crash,     // of the node that has it
  failover,  // to the synchronous standby, unless that has lost power
  standbys_power_loss,
};

// A transaction with a row, a message or both, or a message outside any. Its place is its number.
struct Entry {
  bool has_row = false;
  std::optional<model::Size> message{};  // the length of its content
  std::optional<model::Lsn> due{};       // it ends at or before this, once its inserter knows
  Promise promise = Promise::nothing;
  model::Size node = 0;  // that has made the promise
  std::string origin{};  // such as "inserter1's commit:100"
};

using Ledger = std::deque<Entry>;

// A message's prefix is this and its entry's number.
inline constexpr std::string_view kMessagePrefixStart = "walsim ";
std::string message_prefix(std::size_t entry);

// Repeated up to the length, it is a message's content.
std::string message_pattern(std::size_t entry);

}  // namespace walsim::real
