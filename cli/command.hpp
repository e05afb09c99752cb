// Commands. A file adds one with `const sim::Register<Command> command{{...}};`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/settings.hpp"

namespace walsim::cli {

// Of several results, the highest code counts.
enum class ExitCode : std::uint8_t {
  success = 0,
  violated = 1,
  bad_input = 2,
  incomplete = 3,
  mismatch = 4,
};

// It owns none of its text, so it is made of literals. Options of one name share their values.
struct Option {
  // A value in its plainest spelling. Throws InputError unless `check` or the choices allow it.
  [[nodiscard]] std::string checked(std::string_view text) const;

  std::string_view name;   // with its dashes
  std::string_view value;  // what the help calls its value, or its choices "a|b"; empty for a flag
  std::string_view help;
  std::string (*check)(std::string_view text) = nullptr;
};

// An Option's `check` for whole numbers.
template <std::int64_t Least, std::int64_t Most>
std::string number_in(std::string_view text) {
  return sim::setting_text(sim::number(Least, Most).parse(text));
}

// A word of a command line that is no option.
struct Operand {
  std::string_view name;
  std::string_view help;
  bool is_required = true;
  bool repeats = false;  // only the last may
};

// Any option may be repeated. Where only one value makes sense, the last counts.
struct Arguments {
  [[nodiscard]] bool has(const Option& option) const { return options.contains(option.name); }
  [[nodiscard]] std::vector<std::string> values(const Option& option) const;
  [[nodiscard]] std::optional<std::string> value(const Option& option) const;
  [[nodiscard]] std::optional<std::int64_t> number(const Option& option) const;  // of a number_in

  std::vector<std::string> operands;
  std::map<std::string_view, std::vector<std::string>> options;
};

// `run` gets checked options and every required operand. run_program() turns what it throws into an
// exit code.
struct Command {
  static constexpr std::string_view kind = "command";

  // Such as "bugs [ID...]".
  [[nodiscard]] std::string synopsis() const;

  std::string name;
  std::string summary;
  std::vector<Operand> operands;
  std::vector<Option> options;
  std::function<ExitCode(const Arguments&)> run;
};

}  // namespace walsim::cli
