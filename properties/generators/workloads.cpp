#include "properties/generators/workloads.hpp"

#include <algorithm>

#include "model/wal/view.hpp"
#include "properties/generators/lists.hpp"

namespace walsim::properties {
namespace {

using namespace model;

constexpr Size kFewPages = 8;
constexpr Size kUsablePage = XLOG_BLCKSZ - SizeOfXLogShortPHD;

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

// Draws one operation after another, and keeps track of where in the log each would end.
class OperationDrawer {
 public:
  OperationDrawer(Draw& draw, const Geometry& geometry, Lsn start, const Ambition& ambition)
      : draw_(draw),
        geometry_(geometry),
        largest_(ambition.largest_record),
        position_(geometry.XLogRecPtrToBytePos(start)),
        actions_(draw_actions(draw)),
        long_hauls_(draw.one_of({0, 0, 0, 0, 1, 2}) + ambition.more_long_hauls) {}

  DrawnOperation next() {
    aim_.reset();
    const Operation operation = next_operation();
    return {operation, aim_};
  }

 private:
  Operation next_operation() {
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
        return draw_.between(SizeOfXLogRecord, largest_);
      case 3:
        return kUsablePage;
      case 4:
        if (may_fill_segment())
          return size_to_end_near(geometry_.round_up_to_segment(here), Edge::segment);
        [[fallthrough]];
      default:
        return size_to_end_near(here.page_end() + draw_.one_of({0, 0, 0, 1}) * XLOG_BLCKSZ,
                                Edge::page);
    }
  }

  // Ending just short of an edge splits the next record's header, or leaves it just enough room.
  Size size_to_end_near(Lsn edge, Edge kind) {
    const auto exact = static_cast<std::int64_t>(geometry_.XLogRecPtrToBytePos(edge) - position_);
    aim_ = {kind, draw_.one_of<std::int64_t>({0, 0, 0, -1, -8, -16, -24, -32, 1, 8, 24})};
    return static_cast<Size>(std::max<std::int64_t>(exact + aim_->beyond, SizeOfXLogRecord));
  }

  Draw& draw_;
  const Geometry& geometry_;
  Size largest_;
  BytePos position_;
  std::vector<Action> actions_;
  Size long_hauls_;
  std::optional<Aim> aim_;
};

}  // namespace

std::vector<DrawnOperation> draw_operations(Draw& draw, const Geometry& geometry, Size count,
                                            const Ambition& ambition) {
  const InitialWal initial;
  Lsn start = geometry.segment_start(initial.segment) + SizeOfXLogLongPHD;
  for (const XLogRecord& record : initial.records) start += MAXALIGN(record.xl_tot_len);

  OperationDrawer drawer(draw, geometry, start, ambition);
  std::vector<DrawnOperation> list;
  while (list.size() < count) list.push_back(drawer.next());
  return list;
}

std::string draw_workload(Draw& draw, const sim::Draft& draft, Size operations) {
  const Geometry geometry{draft.settings().count("segment_pages") * XLOG_BLCKSZ};
  Operations list;
  for (const DrawnOperation& each : draw_operations(draw, geometry, operations, {})) {
    list.push_back(each.operation);
  }
  return workload_text({list});
}

void simplify_operation(Operation now, sim::FunctionRef<bool(const Operation&)> offer) {
  const auto replace = [&](const Operation& plainer) {
    if (!offer(plainer)) return false;
    now = plainer;
    return true;
  };
  if (now.bytes == 0) return;
  if (now.action != Action::insert && !replace({Action::insert, now.bytes})) {
    if (now.action == Action::async_commit) replace({Action::commit, now.bytes});
  }
  if (now.bytes > kPlainRecord && replace({now.action, kPlainRecord})) return;
  // Whole pages, so that the record ends where it did on its page.
  const auto with_pages = [&](Size pages) {
    const Size bytes = pages * kUsablePage + now.bytes % kUsablePage;
    return bytes >= SizeOfXLogRecord && replace({now.action, bytes});
  };
  while (std::ranges::any_of(towards(now.bytes / kUsablePage, 0), with_pages)) continue;
}

void simplify_workload(const sim::Draft& draft, sim::Offer offer) {
  simplify_lists<Operation>(draft, offer, simplify_operation);
}

}  // namespace walsim::properties
