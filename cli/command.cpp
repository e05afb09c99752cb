#include "cli/command.hpp"

namespace walsim::cli {

std::string Option::checked(std::string_view text) const {
  if (check != nullptr) return check(text);
  const std::vector<std::string_view> choices = sim::split(value, "|");
  if (choices.size() < 2) return std::string(text);
  return std::get<std::string>(sim::one_of({choices.begin(), choices.end()}).parse(text));
}

std::vector<std::string> Arguments::values(const Option& option) const {
  return has(option) ? options.at(option.name) : std::vector<std::string>{};
}

std::optional<std::string> Arguments::value(const Option& option) const {
  if (!has(option)) return std::nullopt;
  return options.at(option.name).back();
}

std::optional<std::int64_t> Arguments::number(const Option& option) const {
  if (!has(option)) return std::nullopt;
  return std::stoll(*value(option));
}

std::string Command::synopsis() const {
  std::string text = name;
  for (const Operand& operand : operands) {
    const std::string word = std::string(operand.name) + (operand.repeats ? "..." : "");
    text += operand.is_required ? " " + word : " [" + word + "]";
  }
  return text;
}

}  // namespace walsim::cli
