#include "sim/process/system.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/errors.hpp"
#include "sim/base/limits.hpp"
#include "sim/process/process.hpp"

namespace walsim::sim {
namespace {

constexpr std::size_t kCellsBetweenChecks = 4096;

}  // namespace

System::System() = default;

System::~System() {
  // Later parts refer to earlier ones.
  while (!parts_.empty()) parts_.pop_back();
}

ProcessId System::spawn(std::string name, std::function<void()> body) {
  if (current != nullptr) break_rule("spawns " + name + "; do that while the system is built");
  names_.push_back(std::move(name));
  bodies_.push_back(std::move(body));
  return process_ids_.emplace_back(static_cast<ProcessId>(process_ids_.size()));
}

void System::replace_body(ProcessId id, std::function<void()> body) {
  bodies_[index(id)] = std::move(body);
}

void System::add_bound(std::string text) {
  if (std::ranges::count(bounds_, text) == 0) bounds_.push_back(std::move(text));
}

GoalId System::add_goal(std::string name) {
  goals_.push_back(std::move(name));
  return static_cast<GoalId>(goals_.size() - 1);
}

std::size_t System::add(CellBase& cell) {
  if (frozen_) {
    Process::escape(std::make_exception_ptr(
        ModelError("a cell was created during a search; create all cells at set-up")));
  }
  if (current == nullptr && (cells_.size() + 1) % kCellsBetweenChecks == 0) check_limits();
  cells_.push_back(&cell);
  return cells_.size() - 1;
}

void System::keep(Part part) { parts_.push_back(std::move(part)); }

void* System::find(std::size_t type) const {
  for (const Part& part : parts_) {
    if (part.type == type) return part.object.get();
  }
  return nullptr;
}

void System::add_monitor(std::size_t event_type, Monitor monitor) {
  if (current != nullptr) break_rule("adds a monitor; do that while the system is built");
  if (event_type >= monitors_.size()) monitors_.resize(event_type + 1);
  monitors_[event_type].push_back(std::move(monitor));
}

Patch& System::add_patch(std::string name, Patch::Address body) {
  return patches_.emplace_back(Patch{std::move(name), author_, body, patches_.size(), must_run_});
}

Patch& System::add_replacement(const FunctionBase& function, Patch::Address body,
                               const FunctionBase* caller, bool is_rewrite) {
  std::string name(function.name());
  if (current != nullptr) break_rule("replaces " + name + "; do that while the system is built");
  replacements_.resize(FunctionBase::all().size());
  Patch** place = &replacements_[function.id()];
  for (Patch* known = *place; known != nullptr; known = known->beneath) {
    // Each server of a system may ask for the same one, which must not then run twice.
    if (known->body == body && known->caller == caller) return *known;
    if (!is_rewrite) continue;
    if (known->is_rewrite) {
      throw InputError(fmt::format("{} and {} cannot be combined: each gives {} a body of its own",
                                   known->author, author_, name));
    }
    place = &known->beneath;
  }
  if (caller != nullptr) (name += " in ") += caller->name();
  Patch& patch = add_patch("the replacement of " + name, body);
  patch.listed_as = function.name();
  patch.function = &function;
  patch.caller = caller;
  patch.is_rewrite = is_rewrite;
  patch.beneath = std::exchange(*place, &patch);
  return patch;
}

void System::leave_out(const FunctionBase& caller, std::string_view step) {
  const auto is_it = [&](const Patch* known) {
    return known->caller == &caller && known->step == step;
  };
  if (std::ranges::any_of(steps_left_out_, is_it)) return;
  Patch& patch = add_patch(fmt::format("the step \"{}\" of {}", step, caller.name()), nullptr);
  patch.caller = &caller;
  patch.step = step;
  steps_left_out_.push_back(&patch);
}

void System::note_run(const Patch& patch) {
  patches_run_.resize(patches_.size());
  patches_run_[patch.id] = true;
}

void System::freeze() {
  frozen_ = true;
  patches_run_.resize(patches_.size());
}

}  // namespace walsim::sim
