// What the inserters have put into the WAL, and what each logical consumer has decoded of it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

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

std::string message_prefix(std::size_t entry);

// Repeated up to the length, it is a message's content.
std::string message_pattern(std::size_t entry);

// Follows the messages of pgoutput. Each function throws Discrepancy.
class Decoded {
 public:
  struct Discrepancy {
    std::string what;  // a sentence whose subject is the sender
  };

  explicit Decoded(const Ledger& ledger) : ledger_(ledger) {}

  // `lsn` is the one that comes with it. True if it completes something.
  bool take(std::string_view message, model::Lsn lsn);

  // The sender says that it has sent everything up to here.
  void reach(model::Lsn lsn);

  // The stream begins again at position(), so a transaction in progress will come again.
  void restart() { transaction_.reset(); }

  // For a reader, which cannot say where to begin: what exists now may come again, or never.
  void forgive();

  [[nodiscard]] model::Lsn position() const { return position_; }

  // An entry that ends by `lsn` and has not come.
  [[nodiscard]] std::optional<std::size_t> missing(model::Lsn lsn) const;

 private:
  struct Parts {
    std::optional<std::size_t> row{};
    std::optional<std::size_t> message{};
  };

  [[nodiscard]] std::optional<std::size_t> read_row(std::string_view message) const;
  [[nodiscard]] std::optional<std::size_t> read_message(std::string_view message) const;
  [[nodiscard]] std::size_t entry_numbered(std::string_view digits) const;
  void complete(const Parts& parts, model::Lsn lsn);

  const Ledger& ledger_;
  std::optional<Parts> transaction_;
  std::optional<std::uint64_t> table_;
  std::vector<bool> has_come_;
  std::size_t first_missing_ = 0;
  std::size_t forgiven_ = 0;
  model::Lsn position_;
};

}  // namespace walsim::real
