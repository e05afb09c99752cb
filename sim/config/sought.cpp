#include "sim/config/sought.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/config/experiment.hpp"

namespace walsim::sim {
namespace {

constexpr std::string_view kSoughtMark = "reach:";

bool names_an_error(std::string_view event) { return event.find(' ') != std::string_view::npos; }

// Between spaces, and without those that vary from one occurrence to the next.
std::string constant_words(std::string_view text) {
  std::string words = " ";
  for (const std::string_view word : split(text, " \t\n,:;\"'()[]")) {
    const bool is_constant = word.find_first_of("0123456789%/") == std::string_view::npos &&
                             word.find_first_not_of('.') != std::string_view::npos;
    if (is_constant) words += lowercase(word.substr(0, word.find_last_not_of('.') + 1)) + ' ';
  }
  return words;
}

std::string_view without_log_prefix(std::string_view line) {
  std::size_t start = 0;
  for (const std::string_view level : {"LOG:", "WARNING:", "ERROR:", "FATAL:", "PANIC:"}) {
    if (const std::size_t at = line.rfind(level); at != std::string_view::npos) {
      start = std::max(start, at + level.size());
    }
  }
  return line.substr(start);
}

}  // namespace

std::string seeking(std::string_view event) {
  event = trim(event);
  return fmt::format("{}{}", kSoughtMark,
                     names_an_error(event) ? event : Registry<Goal>::named(event).name);
}

bool is_sought(std::string_view property) { return property.starts_with(kSoughtMark); }

std::string sought_text(std::string_view property) {
  const std::string_view event = property.substr(kSoughtMark.size());
  return names_an_error(event) ? fmt::format("the error \"{}\"", event) : std::string(event);
}

bool attach_sought(System& system, const std::string& property) {
  const std::string event = property.substr(kSoughtMark.size());
  if (!names_an_error(event)) {
    const Goal& goal = Registry<Goal>::named(event);
    system.sought = {property, goal.summary};
    return goal.attach(system, kSoughtGoal);
  }
  system.on<Complaint>([property, event](const Complaint& complaint) {
    if (is_quoted_by(complaint.text, event)) fail(property, std::string(complaint.text));
  });
  return true;
}

bool is_quoted_by(std::string_view error, std::string_view typed) {
  const std::string whole = constant_words(without_log_prefix(error));
  const std::string part = constant_words(without_log_prefix(typed));
  // A real server may say more, as a standby does that passes on its primary's error.
  return part != " " && whole != " " &&
         (whole.find(part) != std::string::npos || part.find(whole) != std::string::npos);
}

std::string outcome_text(std::string_view property) {
  return is_sought(property) ? sought_text(property) + " is reached"
                             : fmt::format("{} is violated", property);
}

std::string deed_text(std::string_view property) {
  return is_sought(property) ? "reaches " + sought_text(property)
                             : fmt::format("violates {}", property);
}

}  // namespace walsim::sim
