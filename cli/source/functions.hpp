// The functions of model/postgres, as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/config/registry.hpp"

namespace walsim::cli {

// The build registers each .cpp below model/postgres, as an installed program has no checkout.
struct SourceFile {
  static constexpr std::string_view kind = "source file";
  std::string name;
  std::string_view text;
};

// One SIM_FUNCTION, as its source has it.
struct FunctionText {
  // As plain C++, such as "Lsn GetFlushRecPtr(Backend& me)", with `prefix` before the name.
  [[nodiscard]] std::string signature(std::string_view prefix = "",
                                      std::size_t width = std::string::npos) const;

  std::string name;
  std::string result;
  std::vector<std::string> parameters;
  std::string file{};     // in PostgreSQL's tree
  std::string comment{};  // whole lines, with their slashes
  std::string body;       // with its braces
};

// In order of PostgreSQL's file, and then of name.
const std::vector<FunctionText>& model_functions();

// In any letter case. Throws InputError, with a suggestion, if there is none.
const FunctionText& model_function(std::string_view name);

}  // namespace walsim::cli
