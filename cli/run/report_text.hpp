// Reports for people.
#pragma once

#include <string>

#include "cli/output/terminal.hpp"
#include "cli/run/report.hpp"

namespace walsim::cli {

Style style_of(Verdict verdict);

// How much was searched: "8,832 states", "2,000 runs" or "1 schedule".
std::string effort(const Report& report);

// The verdict with its figures, as one phrase: "holds in all 8,832 states (20 ms)".
std::string headline(const Report& report);

// What a pass covers: the properties, the settings that were chosen, and the model's own limits.
// Of the settings without effect, it does not name those in `left_out`.
std::string bounds_text(const Report& report, const std::set<std::string>& left_out = {});

// What gave a verdict, for a report without bounds_text(), which includes it.
std::string version_text();

// How to see the whole of a saved trace.
std::string replay_hint(const Report& report);

// Prints one report after another.
class ReportPrinter {
 public:
  explicit ReportPrinter(bool every_step) : every_step_(every_step) {}

  void print(const std::string& title, const Report& report);

 private:
  bool every_step_;
  bool first_ = true;
  std::set<std::string> listed_;  // PostgreSQL's settings that an earlier report had no use for
};

}  // namespace walsim::cli
