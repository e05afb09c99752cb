#include "sim/process/memory/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/process/memory/barrier.hpp"
#include "sim/process/memory/processor.hpp"

namespace walsim::sim {
namespace {

std::vector<Barrier>& barriers() {
  static std::vector<Barrier> all;
  return all;
}

}  // namespace

bool detail::declare(const Barrier& site) {
  const auto place = std::ranges::lower_bound(barriers(), site.name, {}, &Barrier::name);
  barriers().insert(place, site);
  return true;
}

const std::vector<Barrier>& declared_barriers() { return barriers(); }

Memory::Memory(System& system, MemoryModel model, std::string removed_barrier)
    : system_(system),
      model_(model),
      removed_barrier_(std::move(removed_barrier)),
      windows_(system, "old values", model == MemoryModel::weak ? system.processes().size() : 0) {
  if (removed_barrier_ != kNoBarrier) {
    removal_ = &system.add_patch(fmt::format("the code around \"{}\"", removed_barrier_), nullptr);
  }
  for (const ProcessId id : system.processes()) {
    if (model == MemoryModel::weak) window(id).belongs_to(id);
    system.replace_body(id, [this, body = system.body(id)] {
      RelaxedProcessor processor(*this);
      body();
      processor.synchronize();
    });
  }
}

bool Memory::leaves_out(const Barrier& site) {
  if (site.name != removed_barrier_) return false;
  system_.note_run(*removal_);
  return true;
}

void Memory::expect_only(const std::set<LateLoad>& loads) {
  expected_ = loads;
  late_readers_.assign(system_.cells().size(), {});
  for (const LateLoad& load : loads) {
    std::vector<ProcessId>& readers = late_readers_[load.cell];
    if (readers.empty() || readers.back() != load.process) readers.push_back(load.process);
  }
}

bool Memory::expects(const LateLoad& load) const { return !expected_ || expected_->contains(load); }

bool Memory::expects_any_after(ProcessId process, LoadSite first) const {
  if (!expected_) return true;
  const auto load = expected_->lower_bound({process, first, 0});
  return load != expected_->end() && load->process == process && load->first == first;
}

std::span<const ProcessId> Memory::late_readers(const CellBase& cell) const {
  if (!expected_) return system_.processes().first(windows_.size());
  return late_readers_[cell.id()];
}

}  // namespace walsim::sim
