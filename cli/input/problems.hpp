// Gathers what is wrong with a file, so that one run reports every wrong line.
#pragma once

#include <string>
#include <vector>

#include "sim/base/function_ref.hpp"

namespace walsim::cli {

class Problems {
 public:
  void add(std::string cause);

  // Runs `action`, and keeps the cause of any InputError.
  void attempt(sim::FunctionRef<void()> action);

  // Throws one InputError with all the causes, in the order of their lines, if there are any.
  void refuse_if_any() const;

 private:
  std::vector<std::string> causes_;
};

}  // namespace walsim::cli
