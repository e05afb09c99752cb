#include "sim/search/proof/exact_run.hpp"

#include <algorithm>

namespace walsim::sim {

ExactRun::ExactRun(System& system, ProcessId id, PlainMemory& plain, Lookalikes& lookalikes)
    : RestorableRun(system, id, plain, Identity::bytes), lookalikes_(lookalikes) {}

bool ExactRun::follows(const Edge& edge, std::span<const Write> stand_ins) {
  stand_ins_ = stand_ins;
  bool same = false;
  try {
    const HookScope scope(&heap());
    same = retraces(edge);
  } catch (...) {
    // The edge was learned without one.
  }
  plain().compare();
  if (same) {
    for (const Write write : latest().writes) note_lookalike(*system().cells()[write.cell]);
    same = matches_but_for_key(edge);
  }
  leave_step();
  return same;
}

void ExactRun::supply(CellBase& cell, std::optional<Code> value) {
  const auto stand_in = std::ranges::find(stand_ins_, cell.id(), &Write::cell);
  RestorableRun::supply(cell, value && stand_in != stand_ins_.end() ? stand_in->value : value);
}

std::optional<Hash> ExactRun::hash_untied(const CellBase& cell) const {
  std::optional<Hash> digest;
  cell.visit_untied(
      [&](Bytes bytes) { digest = heap().hash_with_blocks(digest.value_or(0), bytes); });
  return digest;
}

void ExactRun::note_lookalike(CellBase& cell) {
  const std::optional<Hash> written = hash_untied(cell);
  if (!written) return;
  const Write value{static_cast<std::uint32_t>(cell.id()), cell.encode()};
  if (!lookalikes_.is_new(value, *written)) return;
  const Code exact = cell.save();
  renew_on_heap(cell, value.value);
  if (hash_untied(cell) != written) lookalikes_.add(cell, value.value, exact);
}

}  // namespace walsim::sim
