#include "cli/program.hpp"

#include <fmt/core.h>

#include <new>

#include "cli/options.hpp"
#include "cli/output/terminal.hpp"
#include "cli/program/parse_arguments.hpp"
#include "cli/signals.hpp"
#include "sim/base/limits.hpp"

namespace walsim::cli {
namespace {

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

ExitCode dispatch(const std::vector<std::string>& words) {
  if (const auto call = parse_arguments(words)) return run_command(call->command, call->arguments);
  return words.empty() ? ExitCode::bad_input : ExitCode::success;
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
