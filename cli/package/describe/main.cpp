// Writes the manual page and the bash completion, from the same registries as `walsim --help`.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "cli/command.hpp"
#include "cli/input/built_in.hpp"
#include "cli/output/output_files.hpp"
#include "cli/program.hpp"
#include "cli/source/functions.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::cli {
namespace {

using sim::Registry;
using Words = std::vector<std::string>;

constexpr std::string_view kManual = R"(.TH WALSIM 1 "" "walsim {}"
.SH NAME
walsim \- simulate and model-check PostgreSQL's write-ahead log
.SH SYNOPSIS
.B walsim
.IR COMMAND " [" OPTIONS ]
.SH DESCRIPTION
walsim checks a change to PostgreSQL's WAL machinery under every interleaving, and shows the
shortest failure in PostgreSQL's own words. To see a failure and its fix, run
.BR "walsim bugs buffer\-read\-leaves\-stale\-fd" .
.SH COMMANDS
{}.SH EXIT STATUS
.IP 0
The properties hold, nothing was found, or all is as expected.
.IP 1
A property is violated.
.IP 2
Bad arguments or input.
.IP 3
A budget ran out, or the user interrupted.
.IP 4
A mismatch: with a trace, a recording, a real server or a known bug, or within the model.
.SH SEE ALSO
The manual is in
.I share/doc/walsim
under the installation prefix.
)";

// bash splits NAME=VALUE at the sign. Where there are no words to offer, it offers files.
constexpr std::string_view kCompletion = R"(# bash completion for walsim
_walsim() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $word != = && $previous != = ]]; then
    case "${{COMP_WORDS[1]}} $previous $word" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}}
complete -o default -F _walsim walsim
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : std::string(1, c);
  return escaped;
}

std::string manual() {
  std::string text;
  for (const Command& command : Registry<Command>::all()) {
    text +=
        fmt::format(".SS {}\n{}.\n", roff("walsim " + command.synopsis()), roff(command.summary));
    for (const Operand& operand : command.operands) {
      text += fmt::format(".TP\n.I {}\n{}\n", roff(operand.name), roff(operand.help));
    }
    for (const Option& option : command.options) {
      text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(option.name), roff(option.value),
                          roff(option.help));
    }
  }
  return fmt::format(kManual, version(), text);
}

// What a placeholder such as "SCENARIO|TRACE" or "auto|none" stands for.
std::string words_for(std::string_view placeholder) {
  Words words;
  for (const std::string_view part : sim::split(placeholder, "|")) {
    Words more;
    if (part == "SCENARIO") more = Registry<ScenarioFile>::names();
    if (part == "ID") more = Registry<BugFile>::names();
    if (!part.empty() && std::islower(part.front()) != 0) more = {std::string(part)};
    words.insert(words.end(), more.begin(), more.end());
  }
  return sim::join(words, " ");
}

// A help text may list them, as in "KIND is a, b or c.", or name the few bugs that apply.
std::string values_of(const Operand& operand) {
  const std::string_view help = operand.help;
  const std::vector<std::string_view> said = sim::split(help.substr(0, help.find('.')), " ,");
  const bool lists = said.size() > 2 && said[1] == "is";
  const Words bugs = Registry<BugFile>::names();
  Words words;
  for (std::size_t i = lists ? 2 : 0; i < said.size(); ++i) {
    const bool applies = lists || std::count(bugs.begin(), bugs.end(), said[i]) > 0;
    if (applies && !said[i].empty() && said[i] != "or") words.emplace_back(said[i]);
  }
  return words.empty() ? words_for(operand.name) : sim::join(words, " ");
}

std::string values_of(const Option& option) {
  if (option.name == "--property") return sim::join(Registry<sim::Property>::names(), " ");
  if (option.name != "--set") return words_for(option.value);
  std::set<std::string> names;
  for (const sim::SettingGroup& group : Registry<sim::SettingGroup>::all()) {
    for (const sim::Setting& setting : group.settings) names.insert(setting.name + "=");
  }
  return sim::join({names.begin(), names.end()}, " ");
}

std::string completion() {
  std::string cases;
  const auto offer = [&](const std::string& pattern, const std::string& words) {
    cases += fmt::format("      {}) words='{}' ;;\n", pattern, words);
  };
  Words functions;
  for (const FunctionText& function : model_functions()) functions.push_back(function.name);
  for (const Command& command : Registry<Command>::all()) {
    Words options{"--help"};
    for (const Option& option : command.options) {
      options.emplace_back(option.name);
      if (option.value.empty()) continue;
      offer(fmt::format("'{} {} '*", command.name, option.name), values_of(option));
    }
    offer(fmt::format("'{} '*' -'*", command.name), sim::join(options, " "));
    if (command.name == "list") offer("'list functions '*", sim::join(functions, " "));
    if (command.name == "new") {
      offer("'new new '*", "");
      offer("'new '*", sim::join(functions, " "));
    } else {
      offer(fmt::format("'{} '*", command.name), values_of(command.operands.at(0)));
    }
  }
  return fmt::format(kCompletion, sim::join(Registry<Command>::names(), " "), cases);
}

}  // namespace
}  // namespace walsim::cli

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "Usage: walsim_describe MANUAL COMPLETION\n");
    return 2;
  }
  walsim::cli::write_file(argv[1], walsim::cli::manual(), true);
  walsim::cli::write_file(argv[2], walsim::cli::completion(), true);
}
