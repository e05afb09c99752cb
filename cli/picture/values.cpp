#include "cli/picture/values.hpp"

#include "sim/base/limits.hpp"

namespace walsim::cli {
namespace {

template <class Map, class Name>
const typename Map::mapped_type& value_in(const Map& values, const Name& name) {
  static const typename Map::mapped_type empty{};
  const auto found = values.find(name);
  return found == values.end() ? empty : found->second;
}

}  // namespace

void Values::apply(const sim::TraceStep& step) {
  sim::check_limits();
  using Kind = sim::Effect::Kind;
  for (const sim::Effect& effect : step.effects) {
    if (changes_cell(effect)) {
      cells_[effect.name] = effect.value;
      cell_data_[effect.name] = effect.data;
      writers_[effect.name] = step.process;
    } else if (effect.kind == Kind::private_read || effect.kind == Kind::private_write) {
      variables_[step.process][effect.name] = effect.value;
      if (effect.data.exists()) variable_data_[step.process][effect.name] = effect.data;
      if (effect.kind == Kind::private_write)
        last_set_[step.process][effect.name] = ++variable_writes_;
    }
  }
  // A restart takes effect once the step is over.
  for (const sim::Effect& effect : step.effects) {
    if (effect.kind != Kind::restart) continue;
    variables_.erase(effect.name);
    variable_data_.erase(effect.name);
  }
}

std::string_view Values::text(std::string_view cell) const { return value_in(cells_, cell); }

const sim::Structure& Values::cell(std::string_view name) const {
  return value_in(cell_data_, name);
}

const sim::Structure& Values::variable(const std::string& process, std::string_view name) const {
  return value_in(value_in(variable_data_, process), name);
}

std::string_view Values::last_writer(std::string_view cell) const {
  return value_in(writers_, cell);
}

std::size_t Values::last_set(const std::string& process, std::string_view name) const {
  return value_in(value_in(last_set_, process), name);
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
