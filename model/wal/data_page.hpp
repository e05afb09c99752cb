// storage/bufpage.h: a page of a table or of its free space map, as far as hints concern it.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "model/wal/lsn.hpp"
#include "sim/base/hash.hpp"

namespace walsim::model {

inline constexpr Size BLCKSZ = 8192;
inline constexpr Size MaxHeapTuplesPerPage = 291;

// TransactionId{} is none.
enum class TransactionId : std::uint16_t {};

inline constexpr std::uint16_t HEAP_XMIN_COMMITTED = 0x0100;
inline constexpr std::uint16_t HEAP_XMAX_COMMITTED = 0x0400;

// Every tuple was inserted by a transaction that committed long ago.
struct HeapTupleHeader {
  TransactionId t_xmax{};
  std::uint16_t t_infomask = 0;

  bool operator==(const HeapTupleHeader&) const = default;
  [[nodiscard]] bool has(std::uint16_t hint) const { return (t_infomask & hint) != 0; }
};

// A page's contents, in a buffer, on disk or in a private copy.
struct DataPage {
  Lsn pd_lsn{};
  sim::Hash pd_checksum = 0;              // wider than the real one, so that no mismatch is missed
  std::vector<HeapTupleHeader> tuples{};  // none on a page of the free space map
  std::uint16_t fp_next_slot = 0;
  std::uint16_t fp_nodes = 0;  // stands for all the slots' values

  bool operator==(const DataPage&) const = default;
  [[nodiscard]] auto fields() const {
    return std::tie(pd_lsn, pd_checksum, tuples, fp_next_slot, fp_nodes);
  }
};

// Of all but pd_checksum itself.
sim::Hash pg_checksum_page(const DataPage& page);

// What PageIsVerified() says of a page whose checksum is wrong.
std::string verification_failure(const DataPage& page);

// The bytes of an image of the page in WAL, which leaves out a heap page's hole.
Size image_size(const DataPage& page);

// A store to one field of a page.
struct PageStore {
  enum class Field : std::uint8_t { pd_lsn, pd_checksum, hint, t_xmax, fp_next_slot, fp_nodes };

  Field field{};
  std::uint64_t value = 0;
  Size tuple = 0;

  void operator()(DataPage& page) const;
  [[nodiscard]] auto fields() const { return std::tie(field, value, tuple); }
};

enum class BufferLockMode : std::uint8_t { unlock, share, share_exclusive, exclusive };

// The holders of a page's content lock.
struct LockCounts {
  std::uint16_t share = 0;
  std::uint16_t share_exclusive = 0;
  std::uint16_t exclusive = 0;

  bool operator==(const LockCounts&) const = default;
  std::uint16_t& operator[](BufferLockMode mode);
};

std::string_view to_string(BufferLockMode mode);
std::string to_string(const LockCounts& lock);
std::string_view hint_name(std::uint16_t hint);
std::string to_string(TransactionId xid);
std::string to_string(const DataPage& page);

}  // namespace walsim::model
