#include "real/judges/ledger.hpp"

#include <fmt/core.h>

namespace walsim::real {

std::string message_prefix(std::size_t entry) {
  return fmt::format("{}{}", kMessagePrefixStart, entry);
}

// Its length divides no page, so that a byte in the wrong place is the wrong byte.
std::string message_pattern(std::size_t entry) {
  return fmt::format("{:06} of the workload. ", entry);
}

}  // namespace walsim::real
