// What a line of C is, as far as its text alone tells. It goes by PostgreSQL's layout.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace walsim::real {

bool is_blank_or_comment(std::string_view line);

// Whether a statement goes on from the one line to the other.
bool is_continued(std::string_view line, std::string_view next);

// Whether it stands in the first column, as nothing within a function does but labels and the
// preprocessor's lines.
bool is_outermost(std::string_view line);

// Follows a file's lines, and tells which function each is a part of.
class FunctionTracker {
 public:
  // At the top of a file.
  FunctionTracker() = default;

  // Within a definition that begins with this line, which may be empty or something else.
  static FunctionTracker within(std::string_view first_line);

  // The name is empty outside any function. Nothing, within one whose name was never seen.
  std::optional<std::string> take(std::string_view line);

 private:
  std::optional<std::string> function_ = "";
  bool is_in_body_ = false;
};

}  // namespace walsim::real
