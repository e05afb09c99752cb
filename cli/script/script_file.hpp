// Script files: one JSON object a case, with its operations and perhaps their recorded results.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/systems/script.hpp"
#include "sim/base/json_node.hpp"
#include "sim/trace/json.hpp"

namespace walsim::cli {

// In the order of ScriptOp::Kind. `input` is the key of its amount, if it has one.
struct OpSyntax {
  std::string_view name;
  std::string_view input;
};
inline constexpr std::array<OpSyntax, 6> kOpSyntax{{{"insert", "bytes"},
                                                    {"flush", ""},
                                                    {"switch", ""},
                                                    {"checkpoint", ""},
                                                    {"begin", "k"},
                                                    {"read", "n"}}};

struct ScriptCase {
  std::string id;
  std::string place;  // FILE:LINE
  model::Script script;
  std::optional<sim::JsonNode> source;  // as the file has it, with any results
};

// Throws an InputError that names the file, the line and the cause.
std::vector<ScriptCase> read_script_file(const std::string& path);

// The case in the format of the file, with these results.
sim::JsonObject case_json(const ScriptCase& each, const model::ScriptResult& result);

}  // namespace walsim::cli
