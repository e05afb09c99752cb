// Memory models weaker than sequential consistency, for any system. They are made of cells, choices
// and private state, so whoever drives the processes need not know of them.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/process/memory/window.hpp"
#include "sim/process/system.hpp"

namespace walsim::sim {

class RelaxedProcessor;

enum class MemoryModel : std::uint8_t {
  tso,   // a store may wait in its process's buffer while later loads go ahead
  weak,  // stores may also pass stores, and loads may pass loads
};

inline constexpr std::string_view kMemorySettings = "memory";  // a group that every model has
inline constexpr std::string_view kMemoryModel = "memory_model";
inline constexpr std::string_view kWithoutBarrier = "without_barrier";
inline constexpr std::string_view kNoBarrier = "none";

// The most stores that a process holds back, and how many writes behind a load can be.
inline constexpr std::size_t kStoreBufferSize = 4;
inline constexpr std::size_t kOldValuesKept = 4;

// Every named_barrier() in the program, in order of name.
const std::vector<Barrier>& declared_barriers();

// What the processes of one system share.
class Memory : Pinned {
 public:
  // Gives each of the system's processes a RelaxedProcessor.
  Memory(System& system, MemoryModel model, std::string removed_barrier);

  // Keeps old values for these loads alone, which saves a search most of its states. Any other
  // late load then throws its LateLoad.
  void expect_only(const std::set<LateLoad>& loads);

  [[nodiscard]] MemoryModel model() const { return model_; }

  // For a process that has come to `site`.
  bool leaves_out(const Barrier& site);

  [[nodiscard]] Cell<Window>& window(ProcessId process) { return windows_[index(process)]; }
  [[nodiscard]] bool expects(const LateLoad& load) const;
  [[nodiscard]] bool expects_any_after(ProcessId process, LoadSite first) const;
  [[nodiscard]] std::span<const ProcessId> late_readers(const CellBase& cell) const;

  // While a trace is being made, so that it can say whose store a load has missed.
  std::vector<const RelaxedProcessor*> narrated;

 private:
  System& system_;
  MemoryModel model_;
  std::string removed_barrier_;
  const Patch* removal_ = nullptr;
  CellArray<Window> windows_;
  std::optional<std::set<LateLoad>> expected_;
  std::vector<std::vector<ProcessId>> late_readers_;  // by cell
};

}  // namespace walsim::sim
