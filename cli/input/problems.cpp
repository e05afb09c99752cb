#include "cli/input/problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"

namespace walsim::cli {
namespace {

// Keeps its causes apart, so that they can join those of a larger whole.
struct SeveralProblems : sim::InputError {
  explicit SeveralProblems(std::vector<std::string> all)
      : InputError(fmt::format("{} mistakes:\n  {}", all.size(), sim::join(all, "\n  "))),
        causes(std::move(all)) {}

  std::vector<std::string> causes;
};

}  // namespace

void Problems::add(std::string cause) {
  if (std::ranges::find(causes_, cause) == causes_.end()) causes_.push_back(std::move(cause));
}

void Problems::attempt(sim::FunctionRef<void()> action) {
  try {
    action();
  } catch (const SeveralProblems& several) {
    for (const std::string& cause : several.causes) add(cause);
  } catch (const sim::InputError& error) {
    add(error.what());
  }
}

void Problems::refuse_if_any() const {
  if (causes_.empty()) return;
  if (causes_.size() == 1) throw sim::InputError(causes_.front());
  std::vector<std::string> in_order = causes_;
  std::ranges::sort(in_order, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  throw SeveralProblems(std::move(in_order));
}

}  // namespace walsim::cli
