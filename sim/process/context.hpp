// What the running process and whoever drives it know of each other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/base/function_ref.hpp"
#include "sim/base/hash.hpp"
#include "sim/base/pinned.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim {

class CellBase;
class FunctionBase;
class GlobalBase;
class PrivateBase;
class Processor;
class System;
struct Patch;

enum class GoalId : std::uint32_t {};

constexpr std::size_t index(GoalId goal) { return static_cast<std::size_t>(goal); }

// Drives processes: direct execution, or the learner of automata.
class Host : Pinned {
 public:
  virtual ~Host() = default;

  // Called before each access, while `observes_cells` is set. Writes to a watched cell always are.
  virtual void will_read(CellBase& cell) = 0;
  virtual void will_write(CellBase& cell) = 0;

  // The cell's value is about to serve as scratch space. It will be put back.
  virtual void will_borrow(CellBase& /*cell*/) {}

  // Called only while `narrates` is set.
  virtual void private_read(const PrivateBase& /*variable*/) {}
  virtual void private_written(const PrivateBase& /*variable*/) {}
  virtual void narrate(std::string_view /*kind*/, const std::string& /*text*/) {}

  // Which of `count` alternatives the step takes. By convention 0 is the uneventful one.
  virtual std::uint32_t choose(std::string_view question, std::uint32_t count) = 0;
  virtual void fail(Violation violation) = 0;
  virtual void reach(GoalId goal) = 0;

  // Once the step is over, `process` loses its stack and starts its body again.
  virtual void restart(ProcessId process) = 0;

  // Empty where there is no clock, and time is a matter of choice.
  [[nodiscard]] virtual std::optional<Duration> now() const { return std::nullopt; }

  bool observes_cells = false;
  bool narrates = false;
  bool keeps_keys = false;
  bool wipes_stack = false;              // so that a call finds nothing that earlier ones left
  std::uint64_t* call_counts = nullptr;  // by FunctionBase::id(), if wanted
};

// A call in progress. `seen` stands for its local variables: they follow from what it has seen.
struct Frame {
  const FunctionBase* function = nullptr;  // null for a process's body and for anonymous scopes
  Frame* caller = nullptr;
  Hash seen = 0;
  const Patch* patch = nullptr;  // whose body is running
};

// Who is touching cells. Outside a step's own block, nobody may.
enum class Access : std::uint8_t { none, step, monitor };

// The part of a Process that model code reaches through `current`.
struct Context {
  System* system = nullptr;
  Host* host = nullptr;
  ProcessId id{};
  bool keeps_keys = false;
  bool killed = false;  // and so whatever it still does goes unheard
  Access access = Access::none;
  Frame* frame = nullptr;
  PrivateBase* newest_private = nullptr;
  const GlobalBase* newest_global = nullptr;
  Processor* processor = nullptr;  // null under sequential consistency
  FunctionRef<void()> at_rest;
};

// Null outside processes, where set-up code uses cells freely.
extern constinit thread_local Context* current;

namespace detail {

[[noreturn]] void refuse_outside_process(const char* what);

}  // namespace detail

// For what only a process may do. `what` completes "code that is no process ...".
inline Context& running(const char* what) {
  if (current == nullptr) [[unlikely]] {
    detail::refuse_outside_process(what);
  }
  return *current;
}

// Makes `value` part of what tells this process's states apart, until its function returns.
template <class T>
void remember(const T& value) {
  if (current != nullptr && current->keeps_keys) {
    current->frame->seen = mix(current->frame->seen, value);
  }
}

inline ProcessId self() { return running("asks who it is").id; }

}  // namespace walsim::sim
