// The prompt's commands. A file adds some with `const sim::Register<Verb> verbs{{...}, {...}};`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/explore/line_reader.hpp"
#include "cli/explore/session.hpp"
#include "sim/search/search.hpp"

namespace walsim::cli {

// A breakpoint or a watchpoint.
struct Stop {
  enum class Kind : std::uint8_t { function, value };

  Kind kind{};
  std::string name;
  std::optional<sim::ProcessId> process;
  std::size_t number = 0;
};

// All that commands act on.
struct Explorer {
  Session session;
  sim::SearchOptions search;
  std::vector<Stop> stops{};
  std::size_t stops_made = 0;
  std::vector<sim::Schedule> earlier_runs{};  // as each command that changed the run found it
  bool ran_out = false;                       // some search met a limit
  bool has_quit = false;
};

// What follows a command's name, to be taken from the front. Whatever does not fit throws an
// InputError, so a command takes all that it needs before it changes anything.
class Phrase {
 public:
  Phrase(const Session& session, Words words) : session_(session), words_(std::move(words)) {}

  [[nodiscard]] bool empty() const { return words_.empty(); }

  // These take nothing if the next word is not theirs. `words_after` must remain after the process,
  // whose name may be cut short.
  std::optional<sim::ProcessId> process(std::size_t words_after = 0);
  std::optional<std::size_t> number();
  std::optional<std::string> word();
  bool flag(std::string_view name);

  std::string function();
  std::string value_name();  // of a cell, an array of cells, or a variable
  std::string rest();
  void finish() const;

 private:
  const Session& session_;
  Words words_;
};

// If `run` throws an InputError, the prompt shows it and goes on.
struct Verb {
  static constexpr std::string_view kind = "command";
  enum class Repeat : std::uint8_t { never, on_enter };

  std::string name;
  Words short_forms;
  std::string operands;  // as the help shows them, which also tells completion what to offer
  std::string summary;
  std::function<void(Explorer&, Phrase&)> run;
  Repeat repeat = Repeat::never;
};

// By its name, a short form, or a start that no other has. Throws InputError.
const Verb& verb_named(const std::string& word);

Words completions(const Session& session, const Words& before);

// Whether `name` is `wanted` or one of its elements, such as xlblocks[1] of xlblocks.
bool is_itself_or_element_of(std::string_view name, std::string_view wanted);

// The run if it has failed, or else the route. Throws InputError if that does not fail either.
sim::Trace failing_trace(const Session& session);

// Why the last step is a reason to stop, or nothing.
std::optional<std::string> stop_reason(const Session& session, const Stop& stop);

}  // namespace walsim::cli
