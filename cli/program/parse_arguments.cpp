// The only file that includes CLI11, which is slow to compile.
#include "cli/program/parse_arguments.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/output/table.hpp"
#include "cli/output/terminal.hpp"
#include "cli/program.hpp"
#include "model/wal/version.hpp"

namespace walsim::cli {
namespace {

using Commands = sim::Registry<Command>;

// After "--", CLI11 gives a command no more words than the least that it expects.
constexpr int kAllWords = 1 << 20;
constexpr const char* kSurplus = "surplus";

std::string usage(const Command& command) { return "walsim " + command.synopsis() + " [OPTIONS]"; }

// CLI11's own layout does not wrap lines, or show a command's operands.
class HelpLayout final : public CLI::Formatter {
  static std::string row(const std::string& name, const std::string& help) {
    return wrap(fmt::format("  {:24}  ", name), help);
  }
  std::string make_usage(const CLI::App* parser, std::string /*name*/) const override {
    return fmt::format("\nUsage: {}\n", parser->get_parent() == nullptr
                                            ? "walsim COMMAND [OPTIONS]"
                                            : usage(Commands::named(parser->get_name())));
  }
  std::string make_option(const CLI::Option* option, bool is_operand) const override {
    return row(make_option_name(option, is_operand) + " " + option->get_option_text(),
               option->get_description());
  }
  std::string make_subcommand(const CLI::App* command) const override {
    return row(Commands::named(command->get_name()).synopsis(), command->get_description());
  }
};

void declare(CLI::App& parser, const Option& option) {
  const std::string name(option.name);
  const std::string help(option.help);
  if (option.value.empty()) {
    parser.add_flag(name, help)->disable_flag_override();
    return;
  }
  const std::string value(option.value);
  const auto validate = [&option](std::string& text) -> std::string {
    try {
      text = option.checked(text);
      return "";
    } catch (const sim::InputError& error) {
      return error.what();
    }
  };
  // Index 0 is the last value, which is the only one that counts where there is a check.
  parser.add_option(name, CLI::callback_t{}, help)
      ->type_name(value)
      ->option_text(value)
      ->take_last()
      ->transform(CLI::Validator(validate, "").application_index(0));
}

void declare(CLI::App& program, const Command& command) {
  CLI::App& parser = *program.add_subcommand(command.name, command.summary)->footer("");
  for (const Operand& operand : command.operands) {
    CLI::Option& declared =
        *parser.add_option(std::string(operand.name), CLI::callback_t{}, std::string(operand.help));
    declared.required(operand.is_required);
    if (operand.repeats) declared.expected(kAllWords)->take_all();
  }
  parser.add_option(kSurplus)->expected(kAllWords)->take_all()->group("");
  for (const Option& option : command.options) declare(parser, option);
}

void declare(CLI::App& program) {
  // The commands inherit these. Extras are refused later, with a suggestion.
  program.formatter(std::make_shared<HelpLayout>())->allow_extras();
  program.group("Commands")->require_subcommand(0, 1);
  program.get_formatter()->label("Positionals", "Operands");
  program.set_version_flag(
      "--version", fmt::format("walsim {}\nPostgreSQL {}\n", version(), model::kPostgresCommit));
  program.footer(
      "`walsim COMMAND --help` lists a command's options. To see a failure and its fix, try\n"
      "`walsim bugs buffer-read-leaves-stale-fd`.\n\n"
      "Exit codes: 0 holds, 1 violated, 2 bad input, 3 incomplete, 4 mismatch.");
  for (const Command& command : Commands::all()) declare(program, command);
}

[[noreturn]] void refuse_with_usage(const std::string& cause, const Command& command) {
  throw sim::InputError(fmt::format("{}; the usage is {}", cause, usage(command)));
}

void refuse_extras(const CLI::App& program, const Command& command) {
  for (const std::string& word : program.remaining(true)) {
    if (word == "--") continue;
    std::vector<std::string> known;
    for (const Option& option : command.options) known.emplace_back(option.name);
    throw sim::InputError(sim::unknown_name("option", word.substr(0, word.find('=')), known));
  }
  const auto& surplus = program.get_subcommand(command.name)->get_option(kSurplus)->results();
  if (!surplus.empty()) {
    refuse_with_usage(fmt::format("\"{:.80}\" is one argument too many", surplus[0]), command);
  }
}

// Words that were not understood come first, as they may be why another is missing.
std::optional<Invocation> parse_command(CLI::App& program, const Command& command,
                                        const std::vector<std::string>& words) {
  const CLI::App& parser = *program.get_subcommand(command.name);
  try {
    program.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::ParseError& error) {
    if (parser.count("--help") > 0) {
      print(program.help());
      return std::nullopt;
    }
    refuse_extras(program, command);
    if (error.get_name() != "RequiredError") throw sim::InputError(error.what());
  }
  refuse_extras(program, command);
  Arguments arguments;
  for (const Operand& operand : command.operands) {
    const auto& given = parser.get_option(std::string(operand.name))->results();
    if (given.empty() && operand.is_required) {
      refuse_with_usage(fmt::format("{} is missing", operand.name), command);
    }
    arguments.operands.insert(arguments.operands.end(), given.begin(), given.end());
  }
  for (const Option& option : command.options) {
    const auto& values = parser.get_option(std::string(option.name))->results();
    if (!values.empty()) arguments.options[option.name] = values;
  }
  return Invocation{command, arguments};
}

}  // namespace

std::optional<Invocation> parse_arguments(std::vector<std::string> words) {
  CLI::App program(
      "walsim simulates PostgreSQL's write-ahead log, and checks it under every interleaving.",
      "walsim");
  declare(program);
  if (words.empty()) {
    fmt::print(stderr, "{}", program.help());
    return std::nullopt;
  }
  const bool asks_help = words[0] == "help" || words[0] == "--help" || words[0] == "-h";
  if (words[0] == "--version" || (asks_help && words.size() == 1)) {
    print(asks_help ? program.help() : program.version());
    return std::nullopt;
  }
  if (asks_help) words = {words[1], "--help"};
  if (words[0].starts_with('-')) {
    throw sim::InputError(
        fmt::format("name a command before {:.80}; see `walsim --help`", words[0]));
  }
  const Command& command = Commands::named(words[0]);
  words[0] = command.name;
  return parse_command(program, command, words);
}

}  // namespace walsim::cli
