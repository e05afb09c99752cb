// The WAL as the server has handed it to the kernel, and when it had each part synced. What
// walsenders send is held against this, and not against what the server says of itself.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/wal/lsn.hpp"
#include "sim/base/function_ref.hpp"
#include "sim/base/hash.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::real {

using model::Lsn;
using model::SegNo;
using model::Size;

bool ends_with_switch_record(std::string_view wal);

// Of one node and one timeline. It holds every byte until forget_before().
class WrittenWal {
 public:
  explicit WrittenWal(model::Geometry geometry) : geometry_(geometry) {}

  // Within one segment.
  void write(Lsn start, std::string_view bytes);

  // After a crash, a segment that has been written to holds what its file does, old bytes too.
  void replace(SegNo segno, sim::FunctionRef<std::string()> file);

  // False if there was nothing new in it.
  bool sync(SegNo segno, sim::Duration now);

  // Zeros where nothing has been written.
  [[nodiscard]] std::string read(Lsn start, Size count) const;

  // Where the bytes first differ from those that were written.
  [[nodiscard]] std::optional<Lsn> first_difference(Lsn start, std::string_view bytes) const;

  // The first byte of this range that was not on disk at that time. A page is written whole, so of
  // the last one only the part counts that was not zeros then.
  [[nodiscard]] std::optional<Lsn> first_unsynced(Lsn start, std::string_view bytes,
                                                  sim::Duration when) const;

  [[nodiscard]] Lsn end() const { return end_; }
  [[nodiscard]] Lsn synced_end() const { return synced_end_; }
  [[nodiscard]] sim::Hash hash() const { return hash_; }

  // Nobody will ask about the segments before this one.
  void forget_before(SegNo segno);

 private:
  struct Sync {
    sim::Duration time;
    Size filled;  // up to the last byte that is not zero
    Size written;
  };

  struct Segment {
    std::string bytes;
    std::vector<Sync> syncs;
    bool is_dirty = false;
    bool is_replaced = false;  // so that only the next write tells where the WAL ends
  };

  // Calls `take` with each part of the range that lies in one segment, until it returns a place.
  template <class Take>
  std::optional<Lsn> find_by_segment(Lsn start, std::string_view bytes, const Take& take) const;

  model::Geometry geometry_;
  std::map<SegNo, Segment> segments_;
  Lsn end_;
  Lsn synced_end_;
  sim::Hash hash_ = 0;
};

}  // namespace walsim::real
