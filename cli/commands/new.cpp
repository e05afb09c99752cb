#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/command.hpp"
#include "cli/output/output_files.hpp"
#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/source/project.hpp"
#include "cli/source/reach.hpp"

namespace walsim::cli {
namespace {

using Copies = std::vector<const FunctionText*>;

void refuse_unless_empty(const std::filesystem::path& folder) {
  if (folder.empty()) throw sim::InputError("DIR needs the name of a folder");
  std::error_code error;
  if (!exists(folder, error) || (is_directory(folder, error) && is_empty(folder, error))) return;
  throw sim::InputError(fmt::format(
      "{} exists, and is not an empty folder; nothing is overwritten, so name a new one",
      folder.string()));
}

void write_project(const std::filesystem::path& folder, const std::string& build_file,
                   const std::string& source) {
  std::error_code error;
  if (create_directories(folder, error); error) {
    throw sim::InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  }
  const auto write = [&](const char* name, const std::string& text) {
    if (!write_file(folder / name, text, false)) refuse_unless_empty(folder);
  };
  write("my_patch.cpp", source);
  try {
    write("CMakeLists.txt", build_file);
  } catch (const sim::InputError&) {
    remove(folder / "my_patch.cpp", error);  // so that the same command can be tried again
    throw;
  }
}

// A function of PostgreSQL may have parts in the model, whose names a user cannot guess.
std::string callees_text(const Copies& copies) {
  std::vector<std::string> names;
  for (const FunctionText& callee : model_functions()) {
    const auto calls_it = [&](const FunctionText* copy) {
      return std::ranges::any_of(std::string_view(" (!"), [&](char before) {
        return copy->body.find(before + callee.name + "(") != std::string::npos;
      });
    };
    if (std::ranges::count(copies, &callee) == 0 && std::ranges::any_of(copies, calls_it)) {
      names.push_back(callee.name);
    }
  }
  if (names.empty()) return {};
  return wrap("", "Called, but not copied: " + sim::join(names, ", ") + ".") + "\n";
}

std::string next_steps(const std::filesystem::path& folder, const Copies& functions) {
  std::vector<std::string> names;
  for (const FunctionText* function : functions) names.push_back(function->name);
  const std::string build = shell_quoted((folder / "build").string());
  std::string text = fmt::format(
      "Edit {}. Then build it, and check the model without and with your edits:\n\n"
      "  cmake -S {} -B {} && cmake --build {}\n",
      shell_quoted((folder / "my_patch.cpp").string()), shell_quoted(folder.string()), build,
      build);
  for (const Reach& reach : take_reached(names)) {
    text += fmt::format("  {}/my-walsim {} {} --set my_patch=off,on\n", build, reach.command(),
                        reach.scenario);
  }
  text += "\n`walsim list functions NAME` names all the scenarios that reach a function.\n";
  if (names.empty()) return text;
  return text + wrap("", fmt::format("None reached {} in {} random runs. Write a scenario that "
                                     "does, or change one with --set; see `walsim list settings`.",
                                     sim::join(names, ", "), kRunsForReach));
}

ExitCode run_new_command(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  // Other programs would take such a name for an option.
  const std::filesystem::path folder = words[0].starts_with('-') ? "./" + words[0] : words[0];
  Copies functions;
  for (std::size_t i = 1; i < words.size(); ++i) {
    const FunctionText* function = &model_function(words[i]);
    if (std::ranges::count(functions, function) == 0) functions.push_back(function);
  }
  refuse_unless_empty(folder);
  const std::string advice = next_steps(folder, functions);
  const auto package = own_package();
  write_project(folder, project_build_file(package), project_source(functions));
  print(callees_text(functions) + advice);
  if (!package) {
    warn(
        "this program has no library beside it. Install walsim's package, or add "
        "-DCMAKE_PREFIX_PATH=PREFIX to the first cmake command, with the prefix of an installation "
        "or the build folder of a checkout");
  }
  return ExitCode::success;
}

const sim::Register<Command> new_command{{
    .name = "new",
    .summary = "Write a project with copies of the model's functions, ready to edit",
    .operands = {{.name = "DIR", .help = "A new or empty folder"},
                 {.name = "FUNCTION",
                  .help = "Any that `walsim list functions` shows",
                  .repeats = true}},
    .options = {},
    .run = run_new_command,
}};

}  // namespace
}  // namespace walsim::cli
