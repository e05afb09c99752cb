#include "cli/source/functions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <tuple>

namespace walsim::cli {
namespace {

// The path that a line such as "// access/transam/xlog.c: checkpoints" begins with, if any.
std::string_view path_in(std::string_view line) {
  if (!line.starts_with("// ")) return {};
  const std::string_view word = sim::split(line.substr(3), " :").front();
  return word.ends_with(".c") && word.find('/') != std::string_view::npos ? word : "";
}

// `text` begins with the macro. The formatter ends a body on its first line or in the first column.
FunctionText read_function(std::string_view text) {
  const std::size_t open = text.find('(') + 1;
  const std::size_t close = text.find(") {");
  const std::vector<std::string_view> words = sim::split(text.substr(open, close - open), ",");
  text.remove_prefix(close + 2);
  const std::size_t end = text.starts_with("{\n") ? text.find("\n}") + 2 : text.find('\n');
  return {.name = std::string(words.at(1)),
          .result = std::string(words.at(0)),
          .parameters = {words.begin() + 2, words.end()},
          .body = std::string(text.substr(0, end))};
}

void read_functions(std::string_view text, std::vector<FunctionText>& functions) {
  std::string_view path;
  std::string comment;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (line.starts_with("SIM_FUNCTION(") || line.starts_with("SIM_INLINE_FUNCTION(")) {
      FunctionText& function = functions.emplace_back(read_function(text));
      function.file = fmt::format("src/backend/{}", path);
      function.comment = comment;
    }
    if (!path_in(line).empty()) path = path_in(line);
    const bool goes_on = line.starts_with("//") && path_in(line).empty();
    comment = goes_on ? fmt::format("{}{}\n", comment, line) : "";
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

}  // namespace

std::string FunctionText::signature(std::string_view prefix, std::size_t width) const {
  std::vector<std::string> lines{fmt::format("{} {}{}({}", result, prefix, name, parameters.at(0))};
  for (const std::string& parameter : std::span(parameters).subspan(1)) {
    lines.back() += ',';
    if (lines.back().size() + parameter.size() + std::size(") {") > width)
      lines.emplace_back("   ");
    lines.back() += " " + parameter;
  }
  return sim::join(lines, "\n") + ")";
}

const std::vector<FunctionText>& model_functions() {
  static const std::vector<FunctionText> all = [] {
    std::vector<FunctionText> functions;
    for (const SourceFile& file : sim::Registry<SourceFile>::all()) {
      read_functions(file.text, functions);
    }
    std::ranges::sort(functions, {},
                      [](const FunctionText& f) { return std::tie(f.file, f.name); });
    return functions;
  }();
  return all;
}

const FunctionText& model_function(std::string_view name) {
  std::vector<std::string> names;
  for (const FunctionText& function : model_functions()) {
    if (sim::lowercase(function.name) == sim::lowercase(name)) return function;
    names.push_back(function.name);
  }
  throw sim::InputError(sim::unknown_name("function", name, names));
}

}  // namespace walsim::cli
