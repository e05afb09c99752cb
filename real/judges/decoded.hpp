// What one logical consumer has decoded, held against the ledger.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "real/judges/ledger.hpp"

namespace walsim::real {

// Follows the messages of pgoutput. take() and reach() throw Discrepancy. The ledger must outlive
// it, and may grow meanwhile.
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
