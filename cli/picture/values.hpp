// What every cell and variable holds, as far as a trace has been followed.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "sim/trace/trace.hpp"

namespace walsim::cli {

class Values {
 public:
  using ByName = std::map<std::string, std::string, std::less<>>;

  explicit Values(const sim::Trace& trace)
      : cells_(trace.cells.begin(), trace.cells.end()),
        cell_data_(trace.cell_data.begin(), trace.cell_data.end()) {}

  void apply(const sim::TraceStep& step);

  [[nodiscard]] const ByName& cells() const { return cells_; }

  // By process. A trace tells of a variable only once it has been used.
  [[nodiscard]] const std::map<std::string, ByName>& variables() const { return variables_; }

  // These are empty for a name that is unknown.
  [[nodiscard]] std::string_view text(std::string_view cell) const;
  [[nodiscard]] const sim::Structure& cell(std::string_view name) const;
  [[nodiscard]] const sim::Structure& variable(const std::string& process,
                                               std::string_view name) const;
  [[nodiscard]] std::string_view last_writer(std::string_view cell) const;

  // Grows with the time at which the variable was last set.
  [[nodiscard]] std::size_t last_set(const std::string& process, std::string_view name) const;

 private:
  using DataByName = std::map<std::string, sim::Structure, std::less<>>;

  ByName cells_;
  DataByName cell_data_;
  ByName writers_;
  std::map<std::string, ByName> variables_;
  std::map<std::string, DataByName> variable_data_;
  std::map<std::string, std::map<std::string, std::size_t, std::less<>>> last_set_;
  std::size_t variable_writes_ = 0;
};

// Whether it is a write that leaves another value than it found.
bool changes_cell(const sim::Effect& effect);

// The model's own sentences on a step.
std::vector<std::string> notes_of(const sim::TraceStep& step);

}  // namespace walsim::cli
