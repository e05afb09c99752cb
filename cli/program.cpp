#include "cli/program.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <new>

#include "cli/command.hpp"
#include "cli/options.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/signals.hpp"
#include "sim/base/limits.hpp"

namespace walsim::cli {
namespace {

std::string overview() {
  Table commands;
  for (const Command& command : sim::Registry<Command>::all()) {
    commands.push_back(
        {fmt::format("{} {}", command.name, command.operands.name), command.summary});
  }
  return fmt::format(
      "walsim simulates PostgreSQL's write-ahead log, and checks it under every interleaving.\n\n"
      "Usage: walsim COMMAND [OPTIONS]\n\n{}\n"
      "`walsim COMMAND --help` lists a command's options. To see a failure and its fix, try\n"
      "`walsim bugs buffer-read-leaves-stale-fd`.\n\n"
      "Exit codes: 0 holds, 1 violated, 2 bad input, 3 incomplete, 4 mismatch.\n",
      format_table(commands, 2));
}

// A limit that is met outside any run has no report to appear in.
ExitCode run_command(const Command& command, const Arguments& arguments) {
  ExitCode code = ExitCode::incomplete;
  const std::string why = sim::why_cut_short([&] { code = command.run(arguments); });
  if (why.empty()) return code;
  warn("incomplete: " + why);
  if (arguments.has(kJson)) {
    print_json(sim::JsonObject().add("verdict", "incomplete").add("reason", why));
  }
  return code;
}

ExitCode dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return ExitCode::bad_input;
  }
  if (words[0] == "--version") {
    print("walsim " WALSIM_VERSION "\n");
    return ExitCode::success;
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) {
      print(overview());
      return ExitCode::success;
    }
    words = {words[1], "--help"};
  }
  if (words[0].starts_with('-')) {
    throw sim::InputError(
        fmt::format("name a command before {:.80}; see `walsim --help`", words[0]));
  }
  const Command& command = sim::Registry<Command>::named(words[0]);
  const auto arguments = parse_arguments(command, {words.begin() + 1, words.end()});
  return arguments ? run_command(command, *arguments) : ExitCode::success;
}

int stop(ExitCode code, std::string_view message) {
  warn(message);
  return static_cast<int>(code);
}

}  // namespace

std::string_view version() { return WALSIM_VERSION; }

int run_program(int argc, const char* const* argv) {
  catch_interrupts();
  catch_lack_of_memory();
  catch_fatal_errors();
  try {
    return static_cast<int>(dispatch({argv + 1, argv + argc}));
  } catch (const sim::InputError& error) {
    return stop(ExitCode::bad_input, error.what());
  } catch (const sim::ModelError& error) {
    return stop(ExitCode::mismatch, fmt::format("the model is at fault: {}", error.what()));
  } catch (const std::bad_alloc&) {
    return stop(ExitCode::incomplete, "out of memory");
  } catch (const std::exception& error) {
    return stop(ExitCode::mismatch, fmt::format("internal error: {}", error.what()));
  }
}

}  // namespace walsim::cli
