#include "model/wal/data_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/text.hpp"

namespace walsim::model {
namespace {

constexpr Size SizeOfPageHeaderData = 24;
constexpr Size kTupleWithLinePointer = 28;
constexpr unsigned kFirstXid = 700;

// As the 16 bits that a real page has room for.
sim::Hash narrowed(sim::Hash checksum) { return checksum % UINT16_MAX + 1; }

}  // namespace

sim::Hash pg_checksum_page(const DataPage& page) {
  return sim::mix(0, std::tie(page.pd_lsn, page.tuples, page.fp_next_slot, page.fp_nodes));
}

std::string verification_failure(const DataPage& page) {
  return fmt::format("page verification failed, calculated checksum {} but expected {}",
                     narrowed(pg_checksum_page(page)), narrowed(page.pd_checksum));
}

Size image_size(const DataPage& page) {
  if (page.tuples.empty()) return BLCKSZ;
  return SizeOfPageHeaderData + page.tuples.size() * kTupleWithLinePointer;
}

void PageStore::operator()(DataPage& page) const {
  const auto half = static_cast<std::uint16_t>(value);
  switch (field) {
    case Field::pd_lsn:
      page.pd_lsn = {value};
      break;
    case Field::pd_checksum:
      page.pd_checksum = value;
      break;
    case Field::hint:
      page.tuples[tuple].t_infomask |= half;
      break;
    case Field::t_xmax:
      page.tuples[tuple].t_xmax = TransactionId{half};
      break;
    case Field::fp_next_slot:
      page.fp_next_slot = half;
      break;
    case Field::fp_nodes:
      page.fp_nodes = half;
      break;
  }
}

std::uint16_t& LockCounts::operator[](BufferLockMode mode) {
  if (mode == BufferLockMode::share) return share;
  return mode == BufferLockMode::exclusive ? exclusive : share_exclusive;
}

std::string_view to_string(BufferLockMode mode) {
  if (mode == BufferLockMode::unlock) return "none";
  if (mode == BufferLockMode::share) return "share";
  return mode == BufferLockMode::exclusive ? "exclusive" : "share-exclusive";
}

std::string to_string(const LockCounts& lock) {
  std::vector<std::string> parts;
  const auto add = [&](unsigned holders, BufferLockMode mode) {
    if (holders != 0) parts.push_back(fmt::format("{} {}", holders, to_string(mode)));
  };
  add(lock.share, BufferLockMode::share);
  add(lock.share_exclusive, BufferLockMode::share_exclusive);
  add(lock.exclusive, BufferLockMode::exclusive);
  return parts.empty() ? "unlocked" : sim::join(parts, " and ");
}

std::string_view hint_name(std::uint16_t hint) {
  return hint == HEAP_XMIN_COMMITTED ? "HEAP_XMIN_COMMITTED" : "HEAP_XMAX_COMMITTED";
}

std::string to_string(TransactionId xid) {
  return std::to_string(kFirstXid + static_cast<unsigned>(xid));
}

std::string to_string(const DataPage& page) {
  std::string text =
      fmt::format("LSN {}, checksum {}", to_string(page.pd_lsn), narrowed(page.pd_checksum));
  if (page.tuples.empty()) {
    return text + fmt::format(", fp_next_slot {}, slot {}", page.fp_next_slot, page.fp_nodes);
  }
  const auto hinted = std::ranges::count_if(
      page.tuples, [](const HeapTupleHeader& tuple) { return tuple.has(HEAP_XMIN_COMMITTED); });
  text += fmt::format(", {} of {} tuples hinted", hinted, page.tuples.size());
  for (const HeapTupleHeader& tuple : page.tuples) {
    if (tuple.t_xmax == TransactionId{}) continue;
    text += ", xmax " + to_string(tuple.t_xmax) + (tuple.has(HEAP_XMAX_COMMITTED) ? " hinted" : "");
  }
  return text;
}

}  // namespace walsim::model
