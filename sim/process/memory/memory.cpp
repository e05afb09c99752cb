#include "sim/process/memory/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/process/memory/barrier.hpp"
#include "sim/process/memory/processor.hpp"

namespace walsim::sim {
namespace {

constexpr std::string_view kNone = "none";

std::vector<Barrier>& barriers() {
  static std::vector<Barrier> all;
  return all;
}

SettingValue parse_barrier(std::string_view text) {
  std::vector<std::string> names{std::string(kNone)};
  for (const Barrier& site : barriers()) names.emplace_back(site.name);
  for (const std::string& name : names) {
    if (lowercase(name) == lowercase(trim(text))) return name;
  }
  const auto is_unrelated = [&](const std::string& name) {
    return lowercase(name).find(lowercase(trim(text))) == std::string::npos;
  };
  if (!std::ranges::all_of(names, is_unrelated)) std::erase_if(names, is_unrelated);
  throw InputError(fmt::format("{} (`check SCENARIO --barriers` lists those that a scenario has)",
                               unknown_name("barrier", text, names)));
}

const Register<SettingGroup> settings_group{
    {std::string(kMemorySettings),
     {
         {std::string(kMemoryModel), "sc", one_of({"sc", "tso", "weak"}),
          "Sequential consistency; store buffers, as on x86; or also stores passing stores and "
          "loads passing loads"},
         {std::string(kWithoutBarrier),
          std::string(kNone),
          {[] { return "none, or a name from `check SCENARIO --barriers`"; }, parse_barrier},
          "A memory barrier to leave out"},
     }}};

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
  if (removed_barrier_ != kNone) {
    removal_ = &system.add_patch(fmt::format("the code around \"{}\"", removed_barrier_), nullptr);
  }
  for (const ProcessId id : system.processes()) {
    if (model == MemoryModel::weak) window(id).belongs_to(id);
    system.replace_body(id, [this, body = system.body(id)] {
      Processor processor(*this);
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

void apply_memory_model(System& system, const Settings& settings) {
  const std::string& name = settings.text(kMemoryModel);
  if (name == "sc") {
    if (settings.text(kWithoutBarrier) == kNone) return;
    return system.add_bound("no barrier has any effect (memory_model=sc)");
  }
  const MemoryModel model = name == "tso" ? MemoryModel::tso : MemoryModel::weak;
  system.make<Memory>(system, model, settings.text(kWithoutBarrier));
  system.add_bound(fmt::format("a store buffer holds {} stores", kStoreBufferSize));
  if (model == MemoryModel::weak) {
    system.add_bound(fmt::format("a load is at most {} writes behind, and no store passes a load",
                                 kOldValuesKept));
  }
}

}  // namespace walsim::sim
