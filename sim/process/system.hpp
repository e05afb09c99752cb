// One instance of a model: its cells, its processes and the monitors that watch them.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/process/event.hpp"

namespace walsim::sim {

// Used by one thread and one host at a time. A process keeps its state on its own stack and in
// cells, and nowhere else: the searches run its body many times over.
class System : Pinned {
 public:
  using Monitor = std::function<void(const void*)>;

  System();
  ~System();

  // Builds an object that lives as long as the system.
  template <class T, class... Args>
  T& make(Args&&... args) {
    T* object = new T(std::forward<Args>(args)...);
    keep({detail::type_id<T>(), {object, [](void* part) { delete static_cast<T*>(part); }}});
    return *object;
  }

  // The first T that make() built, or null.
  template <class T>
  [[nodiscard]] T* find() const {
    return static_cast<T*>(find(detail::type_id<T>()));
  }

  // The same, built now if there is none.
  template <class T, class... Args>
  T& find_or_make(Args&&... args) {
    T* known = find<T>();
    return known != nullptr ? *known : make<T>(std::forward<Args>(args)...);
  }

  ProcessId spawn(std::string name, std::function<void()> body);
  void replace_body(ProcessId id, std::function<void()> body);

  // A monitor runs inside the process that reports. It may get() any cell, and what it must
  // remember lives in cells of its own, which the model never reads.
  template <class Event, class Handler>
  void on(Handler handler) {
    add_monitor(detail::type_id<Event>(), [handler = std::move(handler)](const void* event) {
      handler(*static_cast<const Event*>(event));
    });
  }

  // Replacements stack: the latest runs, and reaches the one before it through original().
  template <class Signature>
  Patch& replace(const Function<Signature>& function, typename Function<Signature>::Body body) {
    return add_replacement(function, reinterpret_cast<Patch::Address>(body), nullptr, false);
  }

  // The same, but only for the calls that `caller` makes.
  template <class Signature>
  Patch& replace_in(const FunctionBase& caller, const Function<Signature>& function,
                    typename Function<Signature>::Body body) {
    return add_replacement(function, reinterpret_cast<Patch::Address>(body), &caller, false);
  }

  // Gives the function another body, which lies beneath all replacements, earlier or later.
  // Throws InputError if it has been given one already.
  template <class Signature>
  Patch& rewrite(const Function<Signature>& function, typename Function<Signature>::Body body) {
    return add_replacement(function, reinterpret_cast<Patch::Address>(body), nullptr, true);
  }

  // A rewrite that leaves the body as it is, to learn from has_run() whether another would run.
  Patch& probe(const FunctionBase& function) {
    return add_replacement(function, nullptr, nullptr, true);
  }

  // Makes `caller` skip its calls of `function`, or one SIM_STEP, whose name must be a literal.
  template <class... Args>
  void leave_out(const FunctionBase& caller, const Function<void(Args...)>& function) {
    replace_in(caller, function, [](Args... /*unused*/) {});
  }
  void leave_out(const FunctionBase& caller, std::string_view step);

  // For a patch that the model calls in some other way, and then passes to note_run().
  Patch& add_patch(std::string name, Patch::Address body);
  void note_run(const Patch& patch);

  // Names the author of the patches that follow, and says whether a pass needs them to have run.
  void credit_patches_to(std::string_view author, bool must_run = true) {
    author_ = author;
    must_run_ = must_run;
  }

  // Something that must happen in at least one run, or a pass means nothing.
  GoalId add_goal(std::string name);

  // A simplification or limit that every verdict on this system is subject to. Each is kept once.
  void add_bound(std::string text);

  // Makes it a violation of `property` that a process with work left is blocked for ever.
  void forbid_deadlock(std::string property) { deadlock_property_ = std::move(property); }

  // From here on, creating a cell is a ModelError. The searches need a fixed set.
  void freeze();
  [[nodiscard]] bool is_frozen() const { return frozen_; }

  // Keeps a ModelError that cannot be thrown now, until the next process starts.
  void defer_error(std::string message) { deferred_error_ = std::move(message); }
  [[nodiscard]] const std::string& deferred_error() const { return deferred_error_; }

  [[nodiscard]] std::span<CellBase* const> cells() const { return cells_; }
  [[nodiscard]] std::span<const ProcessId> processes() const { return process_ids_; }
  [[nodiscard]] const std::string& name(ProcessId id) const { return names_[index(id)]; }
  [[nodiscard]] const std::function<void()>& body(ProcessId id) const { return bodies_[index(id)]; }
  [[nodiscard]] const std::vector<std::string>& goals() const { return goals_; }
  [[nodiscard]] const std::vector<std::string>& bounds() const { return bounds_; }
  [[nodiscard]] const std::string& deadlock_property() const { return deadlock_property_; }

  [[nodiscard]] std::span<const Monitor> monitors(std::size_t event_type) const {
    if (event_type >= monitors_.size()) return {};
    return monitors_[event_type];
  }

  [[nodiscard]] const std::deque<Patch>& patches() const { return patches_; }
  [[nodiscard]] bool has_run(const Patch& patch) const {
    return patch.id < patches_run_.size() && patches_run_[patch.id];
  }

  [[nodiscard]] const Patch* replacement(const FunctionBase& function) const {
    return function.id() < replacements_.size() ? replacements_[function.id()] : nullptr;
  }

  [[nodiscard]] std::span<const Patch* const> steps_left_out() const { return steps_left_out_; }

  // What a run ends with when it reaches kSoughtGoal.
  Violation sought;

 private:
  friend class CellBase;

  struct Part {
    std::size_t type;
    std::unique_ptr<void, void (*)(void*)> object;
  };

  std::size_t add(CellBase& cell);
  void keep(Part part);
  [[nodiscard]] void* find(std::size_t type) const;
  void add_monitor(std::size_t event_type, Monitor monitor);
  Patch& add_replacement(const FunctionBase& function, Patch::Address body,
                         const FunctionBase* caller, bool is_rewrite);

  std::vector<CellBase*> cells_;
  std::vector<ProcessId> process_ids_;
  std::vector<std::string> names_;
  std::vector<std::function<void()>> bodies_;
  std::vector<std::vector<Monitor>> monitors_;
  std::deque<Patch> patches_;
  std::vector<Patch*> replacements_;  // the latest, by function
  std::vector<const Patch*> steps_left_out_;
  std::vector<bool> patches_run_;
  std::string author_;
  bool must_run_ = true;
  std::string deferred_error_;
  std::vector<std::string> goals_;
  std::vector<std::string> bounds_;
  std::string deadlock_property_;
  std::vector<Part> parts_;
  bool frozen_ = false;
};

// Fills an empty system, the same way every time. Several threads may call it at once.
using Builder = std::function<void(System&)>;

}  // namespace walsim::sim
