#include "cli/picture/values.hpp"

#include "sim/base/limits.hpp"

namespace walsim::cli {
namespace {

std::string_view value_in(const Values::ByName& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? std::string_view() : found->second;
}

}  // namespace

void Values::apply(const sim::TraceStep& step) {
  sim::check_limits();
  using Kind = sim::Effect::Kind;
  for (const sim::Effect& effect : step.effects) {
    if (changes_cell(effect)) {
      cells_[effect.name] = effect.value;
      writers_[effect.name] = step.process;
    } else if (effect.kind == Kind::private_read || effect.kind == Kind::private_write) {
      variables_[step.process][effect.name] = effect.value;
    }
  }
  // A restart takes effect once the step is over.
  for (const sim::Effect& effect : step.effects) {
    if (effect.kind == Kind::restart) variables_.erase(effect.name);
  }
}

std::string_view Values::cell(std::string_view name) const { return value_in(cells_, name); }

std::string_view Values::variable(const std::string& process, std::string_view name) const {
  const auto found = variables_.find(process);
  return found == variables_.end() ? std::string_view() : value_in(found->second, name);
}

std::string_view Values::last_writer(std::string_view cell) const {
  return value_in(writers_, cell);
}

bool changes_cell(const sim::Effect& effect) {
  return effect.kind == sim::Effect::Kind::write && effect.value != effect.was;
}

std::vector<std::string> notes_of(const sim::TraceStep& step) {
  std::vector<std::string> notes;
  for (const sim::Effect& effect : step.effects) {
    if (effect.kind == sim::Effect::Kind::note) notes.push_back(effect.value);
  }
  return notes;
}

}  // namespace walsim::cli
