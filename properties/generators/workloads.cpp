#include "properties/generators/workloads.hpp"

#include <algorithm>
#include <bit>

#include "model/wal/view.hpp"

namespace walsim::properties {
namespace {

using namespace model;
using Lists = std::vector<Operations>;

constexpr Size kFewPages = 8;
constexpr Size kUsablePage = XLOG_BLCKSZ - SizeOfXLogShortPHD;
constexpr Size kPlainRecord = 100;

// Each run leaves some actions out, so that the others pile up.
std::vector<Action> draw_actions(Draw& draw) {
  std::vector<Action> actions;
  for (const Action action : {Action::insert, Action::commit, Action::async_commit}) {
    if (!draw.once_in(3)) actions.insert(actions.end(), 3, action);
  }
  if (actions.empty()) actions.assign(3, Action::commit);
  if (draw.once_in(2)) actions.push_back(Action::flush);
  if (draw.once_in(4)) actions.push_back(Action::switch_segment);
  return actions;
}

class Writer {
 public:
  Writer(Draw& draw, const Geometry& geometry, Lsn start)
      : draw_(draw),
        geometry_(geometry),
        position_(geometry.XLogRecPtrToBytePos(start)),
        actions_(draw_actions(draw)),
        long_hauls_(draw.one_of({0, 0, 0, 0, 1, 2})) {}

  Operation next() {
    const Action action = actions_[draw_.between(0, actions_.size() - 1)];
    if (action == Action::flush) return {action};
    if (action == Action::switch_segment && may_fill_segment()) {
      position_ = position_ + SizeOfXLogRecord;
      position_ = geometry_.XLogRecPtrToBytePos(
          geometry_.round_up_to_segment(geometry_.XLogBytePosToEndRecPtr(position_)));
      return {action};
    }
    const Size bytes = record_size();
    position_ = position_ + MAXALIGN(bytes);
    return {action == Action::switch_segment ? Action::commit : action, bytes};
  }

 private:
  // Filling a segment of real size costs as much as hundreds of other runs.
  bool may_fill_segment() {
    if (geometry_.wal_segment_size <= kFewPages * XLOG_BLCKSZ) return true;
    if (long_hauls_ == 0) return false;
    --long_hauls_;
    return true;
  }

  Size record_size() {
    const Lsn here = geometry_.XLogBytePosToRecPtr(position_);
    switch (draw_.between(0, 7)) {
      case 0:
      case 1:
        return draw_.between(SizeOfXLogRecord, 2 * kPlainRecord);
      case 2:
        return draw_.between(SizeOfXLogRecord, 3 * XLOG_BLCKSZ);
      case 3:
        return kUsablePage;
      case 4:
        if (may_fill_segment()) return size_to_end_near(geometry_.round_up_to_segment(here));
        [[fallthrough]];
      default:
        return size_to_end_near(here.page_end() + draw_.one_of({0, 0, 0, 1}) * XLOG_BLCKSZ);
    }
  }

  // Ending just short of an edge splits the next record's header, or leaves it just enough room.
  Size size_to_end_near(Lsn edge) {
    const auto exact = static_cast<std::int64_t>(geometry_.XLogRecPtrToBytePos(edge) - position_);
    const std::int64_t bytes =
        exact + draw_.one_of<std::int64_t>({0, 0, 0, -1, -8, -16, -24, -32, 1, 8, 24});
    return static_cast<Size>(std::max<std::int64_t>(bytes, SizeOfXLogRecord));
  }

  Draw& draw_;
  const Geometry& geometry_;
  BytePos position_;
  std::vector<Action> actions_;
  Size long_hauls_;
};

class Simplifier {
 public:
  Simplifier(const sim::Draft& draft, sim::Offer offer)
      : offer_(offer),
        lists_(deal(parse_workload(draft.settings().text("workload")),
                    draft.settings().count("inserters"))) {}

  void run() {
    // From the end, where the work is that the failure came too early for.
    for (Size keep = std::bit_floor(longest()); keep > 0 && keep_only(keep);) keep /= 2;
    if (lists_.size() > 1) take({in_turn()});
    for (Size i = lists_.size(); i-- > 0 && lists_.size() > 1;) {
      Lists fewer = lists_;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
      take(fewer);
    }
    for (Size i = 0; i < lists_.size(); ++i) drop_operations(i);
    for (Size i = 0; i < lists_.size(); ++i) {
      for (Size j = 0; j < lists_[i].size(); ++j) simplify_operation(i, j);
    }
  }

 private:
  bool take(const Lists& lists) {
    sim::Changes changes = {{"workload", workload_text(lists)}};
    if (lists.size() != lists_.size())
      changes.emplace_back("inserters", std::to_string(lists.size()));
    if (lists == lists_ || !offer_(changes)) return false;
    lists_ = lists;
    return true;
  }

  [[nodiscard]] Size longest() const {
    return std::ranges::max(lists_, {}, &Operations::size).size();
  }

  bool keep_only(Size count) {
    Lists shorter = lists_;
    for (Operations& list : shorter) list.resize(std::min<Size>(list.size(), count));
    return shorter == lists_ || take(shorter);
  }

  [[nodiscard]] Operations in_turn() const {
    Operations all;
    for (Size i = 0, rounds = longest(); i < rounds; ++i) {
      for (const Operations& list : lists_) {
        if (i < list.size()) all.push_back(list[i]);
      }
    }
    return all;
  }

  void drop_operations(Size list) {
    for (Size length = std::bit_floor(lists_[list].size()); length > 0; length /= 2) {
      for (Size end = lists_[list].size(); end >= length; end -= length) {
        Lists fewer = lists_;
        const auto last = fewer[list].begin() + static_cast<std::ptrdiff_t>(end);
        fewer[list].erase(last - static_cast<std::ptrdiff_t>(length), last);
        take(fewer);
      }
    }
  }

  void simplify_operation(Size list, Size place) {
    const auto now = [&] { return lists_[list][place]; };
    const auto replace = [&](Operation operation) {
      Lists plainer = lists_;
      plainer[list][place] = operation;
      return take(plainer);
    };
    if (now().bytes == 0) return;
    if (now().action != Action::insert && !replace({Action::insert, now().bytes})) {
      if (now().action == Action::async_commit) replace({Action::commit, now().bytes});
    }
    if (now().bytes > kPlainRecord && replace({now().action, kPlainRecord})) return;
    // Whole pages, so that the record ends where it did on its page.
    const auto with_pages = [&](Size pages) {
      const Size bytes = pages * kUsablePage + now().bytes % kUsablePage;
      return bytes >= SizeOfXLogRecord && replace({now().action, bytes});
    };
    while (std::ranges::any_of(towards(now().bytes / kUsablePage, 0), with_pages)) continue;
  }

  sim::Offer offer_;
  Lists lists_;
};

}  // namespace

std::string draw_workload(Draw& draw, const sim::Draft& draft, Size operations) {
  const Geometry geometry{draft.settings().count("segment_pages") * XLOG_BLCKSZ};
  const InitialWal initial;
  Lsn start = geometry.segment_start(initial.segment) + SizeOfXLogLongPHD;
  for (const XLogRecord& record : initial.records) start += MAXALIGN(record.xl_tot_len);

  Writer writer(draw, geometry, start);
  Operations list;
  while (list.size() < operations) list.push_back(writer.next());
  return workload_text({list});
}

void simplify_workload(const sim::Draft& draft, sim::Offer offer) {
  if (draft.is_open("workload")) {
    Simplifier(draft, offer).run();
  } else {
    lower(draft, offer, "inserters", 1);
  }
}

}  // namespace walsim::properties
