// The result of one run of `check`, `fuzz` or `replay`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/input/scenario.hpp"
#include "cli/output/output_files.hpp"
#include "sim/search/search.hpp"
#include "sim/trace/json.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::cli {

enum class Verdict : std::uint8_t {
  holds,
  violated,
  nothing_found,  // in random runs
  incomplete,
  vacuous,   // nothing failed, but what was to be tested never happened
  diverged,  // from a saved trace
  reached,   // the event or the error that was sought
};

std::string_view verdict_name(Verdict verdict);
ExitCode exit_code(Verdict verdict);
Verdict verdict_on(const sim::Violation& violation);

// Whether the states that a search took for the same are known to behave the same.
enum class Merges : std::uint8_t { proved, sampled };

// If the verdict is `violated` or `reached`, `trace` is there and has a failure, though perhaps no
// steps.
struct Report {
  // The violation or the event that was sought, if that is the verdict.
  [[nodiscard]] const sim::Failure* failure() const;

  // Whether it is `holds` or `nothing-found`.
  [[nodiscard]] bool is_pass() const;

  // For a run or a search that nothing has ended. If it was after an event, that is no pass.
  void note_no_violation();

  // Says whether a search proved its merges, and adds to the bounds why not.
  void note_merges(const sim::SearchResult& result);

  [[nodiscard]] sim::JsonObject json() const;

  Scenario scenario;
  Verdict verdict = Verdict::incomplete;
  std::string reason{};  // why it is incomplete, vacuous or diverged
  std::optional<sim::Trace> trace{};
  std::optional<std::string> trace_path{};
  std::vector<std::string> bounds{};  // besides the settings
  std::optional<sim::StateCount> states{};
  bool is_count_exact = true;  // as in SearchResult
  std::optional<bool> shortest{};
  std::optional<Merges> merges{};
  std::vector<std::string> unused{};  // settings, bugs and replaced functions without effect
  std::optional<std::uint64_t> runs{};
  std::optional<std::uint64_t> seed{};
  std::optional<std::size_t> diverged_at{};  // counted from 1
  std::vector<sim::WorstCase> worst_cases{};
  std::vector<std::uint64_t> counts{};  // as in Platform::counted
  double seconds = 0;

  // What only one command reports: further JSON fields, and text to end with.
  std::vector<std::pair<std::string, sim::Json>> more_json{};
  std::string closing{};
};

sim::JsonObject settings_json(const sim::Settings& settings);

// In place of Report::json(), for a trace that was not run.
sim::JsonObject saved_json(const sim::Trace& saved, const std::string& reason);

}  // namespace walsim::cli
