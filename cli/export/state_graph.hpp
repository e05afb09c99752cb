// `check --graph`: every state of a small scenario, for Graphviz.
#pragma once

#include <optional>

#include "cli/run/sweep.hpp"

namespace walsim::cli {

inline constexpr Option kGraph{"--graph", "FILE", "Also write a small scenario's states as DOT"};

class StateGraphs {
 public:
  // Throws InputError if the file cannot be used, so that this is known before any work is done.
  explicit StateGraphs(const Arguments& arguments);

  // Writes a variant's graph and names the file in its report. Without --graph it does nothing.
  void add_to(Report& report, const Variant& variant, const sim::SearchOptions& options);

  // Incomplete if a graph was too large, or a budget ran out.
  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  std::optional<OutputFiles> files_;
  ExitCode code_ = ExitCode::success;
};

}  // namespace walsim::cli
