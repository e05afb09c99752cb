#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"
#include "cli/script/script_file.hpp"
#include "sim/base/limits.hpp"

namespace walsim::cli {
namespace {

using model::ScriptOp;
using model::Size;
using sim::JsonNode;

constexpr std::int64_t kLargestAmount = std::int64_t{256} << 20U;
constexpr std::int64_t kLastSegment = std::int64_t{1} << 40U;
constexpr Size kMostOperations = 10'000;
constexpr Size kMostWal = Size{4} << 30U;

// Programs that write scripts also spell 9000 as 9000.0 or "9000".
Size count(const JsonNode& node, Size least, std::int64_t most) {
  std::string text = node.dump();
  std::erase(text, '"');
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  Size value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = error == std::errc{} && end == text.data() + text.size();
  if (is_whole && value >= least && value <= static_cast<Size>(most)) return value;
  return static_cast<Size>(node.number(static_cast<std::int64_t>(least), most));
}

model::Lsn read_lsn(const JsonNode& node) {
  const std::string text = node.text();
  model::Lsn lsn;
  const std::vector<std::string_view> halves = sim::split(text, "/");
  for (const std::string_view half : halves) {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(half.begin(), half.end(), value, 16);
    if (halves.size() != 2 || error != std::errc{} || end != half.end()) {
      node.refuse("must be an LSN such as 0/2000028");
    }
    lsn.value = lsn.value << 32U | value;
  }
  return lsn;
}

// The position of the node's text among `names`, in any letter case.
std::size_t one_of(const JsonNode& node, std::string_view kind,
                   const std::vector<std::string>& names) {
  const std::string word = sim::lowercase(sim::trim(node.text()));
  const auto found = std::find(names.begin(), names.end(), word);
  if (found == names.end()) node.refuse("is an " + sim::unknown_name(kind, word, names));
  return static_cast<std::size_t>(found - names.begin());
}

model::RecordKind read_kind(const JsonNode& node) {
  constexpr std::array kKinds{model::RecordKind::CHECKPOINT_SHUTDOWN,
                              model::RecordKind::PARAMETER_CHANGE, model::RecordKind::MESSAGE,
                              model::RecordKind::RUNNING_XACTS};
  std::vector<std::string> names;
  for (const model::RecordKind kind : kKinds) names.push_back(sim::lowercase(to_string(kind)));
  return kKinds.at(one_of(node, "kind of first record", names));
}

void read_start(const JsonNode& start, model::Script& script) {
  start.allow_only({"records", "wal", "files"});
  if (!start.has("records")) return;
  const std::vector<JsonNode> records = start["records"].elements();
  if (records.empty()) start["records"].refuse("must not be empty");

  const model::Geometry geometry{script.settings.count("segment_pages") * model::XLOG_BLCKSZ};
  const JsonNode first = records.front()["start"];
  script.first_segment = geometry.XLByteToSeg(read_lsn(first));
  if (script.first_segment.value == 0 || script.first_segment.value > kLastSegment ||
      geometry.XLogSegmentOffset(read_lsn(first)) != model::SizeOfXLogLongPHD) {
    first.refuse("must lie right after a segment's header, and not in segment 0");
  }

  script.first_records.clear();
  Size used = model::SizeOfXLogLongPHD;
  for (const JsonNode& record : records) {
    const Size len = count(record["len"], model::SizeOfXLogRecord, kLargestAmount);
    used += model::MAXALIGN(len);
    if (used >= model::XLOG_BLCKSZ) record.refuse("must end within the segment's first page");
    script.first_records.push_back(
        {.xl_tot_len = static_cast<std::uint32_t>(len), .kind = read_kind(record["kind"])});
  }
}

model::Rename read_rename(const JsonNode& node) {
  const std::vector<JsonNode> pair = node.elements();
  if (pair.size() != 2) node.refuse("must be a pair [old, new]");
  return {{count(pair[0], 1, kLastSegment)}, {count(pair[1], 1, kLastSegment)}};
}

ScriptOp read_op(const JsonNode& node) {
  std::vector<std::string> names;
  for (const OpSyntax& syntax : kOpSyntax) names.emplace_back(syntax.name);
  const std::size_t kind = one_of(node["op"], "operation", names);
  const std::string_view input = kOpSyntax.at(kind).input;
  std::vector<std::string> keys{"op", "lsn", "returned", "records", "wal", "files", "result"};
  if (!input.empty()) keys.emplace_back(input);
  node.allow_only(keys);

  ScriptOp op{static_cast<ScriptOp::Kind>(kind)};
  const Size least = op.kind == ScriptOp::Kind::insert ? model::SizeOfXLogRecord : 0;
  if (!input.empty()) op.amount = count(node[input], least, kLargestAmount);
  if (node.has("files")) op.renamed = node["files"].list("renamed", read_rename);
  return op;
}

void check_size(const JsonNode& ops, const model::Script& script) {
  const Size segment = script.settings.count("segment_pages") * model::XLOG_BLCKSZ;
  Size wal = 0;
  for (const ScriptOp& op : script.ops) {
    if (op.kind == ScriptOp::Kind::insert) wal += op.amount;
    if (op.kind == ScriptOp::Kind::switch_segment) wal += segment;
  }
  if (script.ops.size() > kMostOperations || wal > kMostWal) {
    ops.refuse(fmt::format("is too long; the limits are {} operations and {} GB of WAL",
                           kMostOperations, kMostWal >> 30U));
  }
}

ScriptCase read_case(const JsonNode& node, const std::string& place, std::size_t number) {
  const JsonNode ops = node["ops"];
  node.allow_only({"id", "seed", "style", "settings", "start", "ops"});
  ScriptCase each{node.has("id") ? node["id"].scalar_text() : fmt::format("case-{:02}", number),
                  place, model::Script(), node};
  if (node.has("settings")) {
    for (const auto& [name, value] : node["settings"].members()) {
      each.script.settings.set(name, value.scalar_text());
    }
  }
  if (node.has("start")) read_start(node["start"], each.script);
  each.script.ops = node.list("ops", read_op);
  check_size(ops, each.script);
  return each;
}

}  // namespace

std::vector<ScriptCase> read_script_file(const std::string& path) {
  const std::string text = read_json_file(path);
  std::vector<ScriptCase> cases;
  for (const JsonNode::Document& document : JsonNode::parse_sequence(text, path, "the case")) {
    const std::string place = fmt::format("{}:{}", path, document.line);
    const JsonNode& root = document.root;
    for (const JsonNode& node : root.is_array() ? root.elements() : std::vector{root}) {
      sim::check_limits();
      cases.push_back(at_place(place, [&] { return read_case(node, place, cases.size() + 1); }));
    }
  }
  if (cases.empty()) throw sim::InputError(path + ": there is no case in it");
  return cases;
}

}  // namespace walsim::cli
