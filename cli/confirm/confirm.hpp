// The forms of `walsim confirm`.
#pragma once

#include <string>

#include "cli/confirm/finding.hpp"
#include "cli/input/bug.hpp"
#include "cli/options.hpp"
#include "cli/script/comparison.hpp"
#include "cli/script/script_file.hpp"
#include "real/scripts/script_server.hpp"

namespace walsim::cli {

inline constexpr Option kRecord{"--record", "", "Save the server's results as a script file"};
inline constexpr Option kRandom{"--random", "", "Generate scripts, and shrink any disagreement"};
inline constexpr Option kScriptRuns{
    "--runs", "N", "Generated scripts (default 20), or trials of an open bug (default 3)",
    number_in<1, 1'000'000>};
inline constexpr Option kScriptSeed{"--seed", "N", "Of the first generated script. Default: 1",
                                    number_in<0, std::int64_t{1} << 52U>};

ExitCode confirm_file(const std::string& path, const Arguments& arguments);
ExitCode confirm_random(const Arguments& arguments);
ExitCode confirm_stale_descriptor(const Bug& bug, const Arguments& arguments);
ExitCode confirm_findings(const std::vector<Finding>& findings, const Arguments& arguments);

// By --pg-config, or else from the PATH. Throws InputError.
real::Installation chosen_postgres(const Arguments& arguments);

// One script on the server and in the model.
struct SideBySide {
  SideBySide(const ScriptCase& its_case, const real::ScriptServer& server)
      : SideBySide(its_case, server, server.run(its_case.script)) {}
  SideBySide(ScriptCase its_case, const real::ScriptServer& server, model::ScriptResult result);

  [[nodiscard]] bool agrees() const { return comparison.differences.empty(); }
  [[nodiscard]] std::string recording() const;  // a line of a script file
  [[nodiscard]] std::string differences_text() const {
    return comparison.text(each.id, "the server");
  }
  [[nodiscard]] sim::JsonObject json() const;

  ScriptCase each;
  std::string version;
  model::ScriptResult on_server;
  model::ScriptResult in_model;
  Comparison comparison;
};

// The settings and the operations, for people.
std::string script_text(const model::Script& script);

}  // namespace walsim::cli
