#include "cli/explore/verb.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "sim/process/function.hpp"

namespace walsim::cli {
namespace {

Words process_names(const Session& session) {
  Words names;
  for (const sim::ProcessId id : session.run().processes()) {
    names.push_back(session.run().name(id));
  }
  return names;
}

Words function_names() {
  std::set<std::string> names;
  for (const sim::FunctionBase* function : sim::FunctionBase::all())
    names.emplace(function->name());
  return {names.begin(), names.end()};
}

Words value_names(const Session& session) {
  std::set<std::string> names;
  for (const auto& [name, value] : session.run().values({})) {
    names.insert({name, name.substr(0, name.find('['))});
  }
  for (const sim::ProcessId id : session.run().processes()) {
    for (const auto& [name, value] : session.run().values(id)) names.insert(name);
  }
  // Some variables come into being only later.
  if (session.route()) {
    for (const sim::TraceStep& step : session.route()->steps) {
      for (const sim::Effect& effect : step.effects) {
        if (effect.kind == sim::Effect::Kind::private_write) names.insert(effect.name);
      }
    }
  }
  return {names.begin(), names.end()};
}

// The index of the name that `word` is, in any letter case, or is the start of.
std::size_t index_of(std::string_view kind, const std::string& word, const Words& names) {
  const auto exact = std::ranges::find(names, word);
  if (exact != names.end()) return static_cast<std::size_t>(exact - names.begin());
  Words longer;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = sim::lowercase(names[i]);
    if (name == sim::lowercase(word)) return i;
    if (name.starts_with(sim::lowercase(word))) longer.push_back(names[i]);
  }
  if (longer.empty()) throw sim::InputError(sim::unknown_name(kind, word, names));
  if (longer.size() == 1) return index_of(kind, longer[0], names);
  throw sim::InputError(fmt::format("\"{}\" could be {}", word, sim::join(longer, " or ")));
}

std::string one_of(std::string_view kind, const std::string& word, const Words& names) {
  if (word.empty()) throw sim::InputError(fmt::format("name a {}", kind));
  return names[index_of(kind, word, names)];
}

bool is_digits(std::string_view word) { return word.find_first_not_of("0123456789") == word.npos; }

}  // namespace

std::optional<sim::ProcessId> Phrase::process(std::size_t words_after) {
  if (words_.size() <= words_after || is_digits(words_[0])) return std::nullopt;
  // Some cells and variables have a space in their names.
  if (words_after > 0 && std::ranges::count(value_names(session_), sim::join(words_, " ")) != 0) {
    return std::nullopt;
  }
  const Words names = process_names(session_);
  for (auto end = words_.end() - static_cast<std::ptrdiff_t>(words_after);; --end) {
    const std::string name = sim::join({words_.begin(), end}, " ");
    if (end != words_.begin() + 1 && std::ranges::count(names, name) == 0) continue;
    const std::size_t found = index_of("process", name, names);
    words_.erase(words_.begin(), end);
    return static_cast<sim::ProcessId>(found);
  }
}

std::optional<std::size_t> Phrase::number() {
  if (empty() || !is_digits(words_[0])) return std::nullopt;
  const std::string& word = words_[0];
  std::size_t number = 0;
  if (std::from_chars(word.data(), word.data() + word.size(), number).ec != std::errc()) {
    throw sim::InputError(fmt::format("{:.80} is too large", word));
  }
  words_.erase(words_.begin());
  return number;
}

std::optional<std::string> Phrase::word() {
  if (empty()) return std::nullopt;
  std::string first = words_[0];
  words_.erase(words_.begin());
  return first;
}

bool Phrase::flag(std::string_view name) { return std::erase(words_, name) != 0; }

std::string Phrase::function() {
  const std::string name = word().value_or("");
  return session_.scenario().experiment.is_real() ? name
                                                  : one_of("function", name, function_names());
}

std::string Phrase::value_name() {
  return one_of("cell or variable", rest(), value_names(session_));
}

std::string Phrase::rest() { return sim::join(std::exchange(words_, {}), " "); }

void Phrase::finish() const {
  if (!empty()) throw sim::InputError(fmt::format("\"{:.80}\" was not expected", words_[0]));
}

const Verb& verb_named(const std::string& word) {
  const std::vector<Verb>& all = sim::Registry<Verb>::all();
  for (const Verb& verb : all) {
    if (std::ranges::count(verb.short_forms, word) != 0) return verb;
  }
  return all[index_of(Verb::kind, word, sim::Registry<Verb>::names())];
}

Words completions(const Session& session, const Words& before) {
  if (before.empty()) return sim::Registry<Verb>::names();
  const std::string& operands = verb_named(before[0]).operands;
  Words all;
  const auto offer = [&](std::string_view placeholder, std::size_t latest, const auto& names) {
    if (operands.find(placeholder) == std::string::npos || before.size() > latest) return;
    for (std::string& name : names()) all.push_back(std::move(name));
  };
  offer("PROCESS", 1, [&] { return process_names(session); });
  offer("FUNCTION", 2, function_names);
  offer("CELL", 2, [&] { return value_names(session); });
  offer("PROPERTY", 1, sim::Registry<sim::Property>::names);
  offer("EVENT", 1, sim::Registry<sim::Goal>::names);
  offer("COMMAND", 1, sim::Registry<Verb>::names);
  return all;
}

sim::Trace failing_trace(const Session& session) {
  if (session.has_failed()) return session.trace();
  if (session.route() && session.route()->failure) return *session.route();
  throw sim::InputError("there is no failure yet; `find` searches for one");
}

bool is_itself_or_element_of(std::string_view name, std::string_view wanted) {
  return name == wanted || name.substr(0, name.find('[')) == wanted;
}

}  // namespace walsim::cli
