// Timelines and their histories.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "model/wal/lsn.hpp"

namespace walsim::model {

inline constexpr TimeLine kFirstTimeLine{1};
inline constexpr TimeLine kSecondTimeLine{2};

// An LSN with the timeline that it lies on.
struct TimedPosition {
  Lsn lsn;
  TimeLine tli;

  bool operator==(const TimedPosition&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(lsn, tli); }
};

// What a history file says. An empty one is the first timeline's.
struct TimeLineHistory {
  [[nodiscard]] TimeLine newest() const;
  [[nodiscard]] bool tliInHistory(TimeLine tli) const;
  [[nodiscard]] TimeLine tliOfPointInHistory(Lsn ptr) const;

  // Where `tli` ends, and the timeline that goes on from there. Invalid if there is none.
  [[nodiscard]] TimedPosition tliSwitchPoint(TimeLine tli) const;

  // Where the newest timeline begins; invalid if that is the first.
  [[nodiscard]] Lsn switchpoint() const;

  // The history of a timeline that branches off the newest one.
  [[nodiscard]] TimeLineHistory forked(TimedPosition begin) const;

  bool operator==(const TimeLineHistory&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(forks); }

  std::vector<TimedPosition> forks{};  // where each later timeline begins, oldest first
};

std::string to_string(const TimedPosition& position);
std::string to_string(const TimeLineHistory& history);
std::string TLHistoryFileName(TimeLine tli);

}  // namespace walsim::model
