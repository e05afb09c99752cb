// Traces for other programs to show. docs/reference.md describes each format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/trace.hpp"

namespace walsim::cli {

std::string itf_export(const sim::Trace& trace);
std::string perfetto_export(const sim::Trace& trace);
std::string dot_export(const sim::Trace& trace);

// One of the runs on a page. It borrows its trace.
struct ShownRun {
  std::string name;    // what sets it apart from the others
  std::string setup;   // the settings that were chosen
  std::string remark;  // what to bear in mind; may be empty
  const sim::Trace* trace;
};

// One page. Each run after the first is compared with the first.
std::string html_export(const std::vector<ShownRun>& runs);

// A DOT string, quotes included, that Graphviz shows as these lines of text, set flush left.
std::string dot_label(const std::vector<std::string>& lines);

// A JSON array with a line for each element.
std::string json_lines(const std::vector<std::string>& elements);

}  // namespace walsim::cli
