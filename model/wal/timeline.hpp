// Timelines, for a history with at most one switch.
#pragma once

#include <string>
#include <tuple>

#include "model/wal/lsn.hpp"

namespace walsim::model {

inline constexpr TimeLine kFirstTimeLine{1};
inline constexpr TimeLine kSecondTimeLine{2};

struct TimeLineHistory {
  Lsn switchpoint;  // invalid while there is only the first timeline

  [[nodiscard]] TimeLine tliOfPointInHistory(Lsn ptr) const {
    return switchpoint.valid() && ptr >= switchpoint ? kSecondTimeLine : kFirstTimeLine;
  }

  // Where `tli` ends; invalid if it is the newest.
  [[nodiscard]] Lsn tliSwitchPoint(TimeLine tli) const {
    return tli == kFirstTimeLine ? switchpoint : Lsn{};
  }

  bool operator==(const TimeLineHistory&) const = default;
};

struct TimedPosition {
  Lsn lsn;
  TimeLine tli;

  bool operator==(const TimedPosition&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(lsn, tli); }
};

inline std::string to_string(const TimeLineHistory& history) {
  if (!history.switchpoint.valid()) return "none";
  return "timeline 1 ends at " + to_string(history.switchpoint);
}

inline std::string to_string(const TimedPosition& position) {
  if (!position.lsn.valid()) return "none";
  return to_string(position.lsn) + " on timeline " + to_string(position.tli);
}

}  // namespace walsim::model
