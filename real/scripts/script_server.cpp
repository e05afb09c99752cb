#include "real/scripts/script_server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "real/scripts/extension.hpp"
#include "real/scripts/script_session.hpp"

namespace walsim::real {
namespace {

using model::Script;
using model::ScriptOp;
using model::Size;

// These mean the same to the server, and have the same units.
constexpr std::array<std::string_view, 4> kPassedOn{"wal_buffers", "wal_recycle", "min_wal_size",
                                                    "wal_keep_size"};

// With max_wal_size at 1 GB, the server starts a checkpoint of its own after about 540 MB.
constexpr Size kMostWal = Size{500} << 20U;

void check_settings(const sim::Settings& settings) {
  const sim::Settings defaults = Script().settings;
  for (const auto& [name, entry] : settings.entries()) {
    const bool may_vary = name == "server_version" ||
                          std::find(kPassedOn.begin(), kPassedOn.end(), name) != kPassedOn.end();
    const sim::SettingValue& usual = defaults.entries().at(name).value;
    if (!may_vary && entry.value != usual) {
      throw sim::InputError(
          fmt::format("on a real server, {} can only be {}", name, sim::setting_text(usual)));
    }
  }
  if (settings.count("wal_buffers") < kFewestWalBuffers) {
    throw sim::InputError("on a real server, wal_buffers is at least 4 pages");
  }
}

}  // namespace

// Past 255 bytes of data, the header that gives their number grows by three bytes.
bool is_message_length(Size bytes) {
  return bytes >= kShortestMessage && (bytes <= 281 || bytes >= 285);
}

void check_runnable(const Script& script) {
  check_settings(script.settings);
  const Script fresh;
  if (script.first_segment != fresh.first_segment || script.first_records != fresh.first_records) {
    throw sim::InputError("a real server can only begin at the default \"start\"");
  }
  Size wal = 0;
  for (std::size_t i = 0; i < script.ops.size(); ++i) {
    const ScriptOp& op = script.ops[i];
    if (op.kind == ScriptOp::Kind::switch_segment) wal += kGeometry.wal_segment_size;
    if (op.kind != ScriptOp::Kind::insert) continue;
    wal += op.amount;
    if (!is_message_length(op.amount)) {
      throw sim::InputError(fmt::format(
          "ops[{}].bytes is {}, but a real message has 51 to 281 bytes, or 285 and more", i,
          op.amount));
    }
  }
  if (wal > kMostWal) {
    throw sim::InputError(
        fmt::format("a real server would start a checkpoint of its own; the limit is {} MB of WAL",
                    kMostWal >> 20U));
  }
}

sim::Changes server_settings(const Script& script) {
  sim::Changes settings = {{"wal_level", "logical"}, {"max_wal_size", "1GB"}};
  for (const std::string_view name : kPassedOn)
    settings.emplace_back(name, sim::setting_text(script.settings.entries().at(name).value));
  return settings;
}

ScriptServer::ScriptServer(Installation postgres)
    : compiler_(find_compiler()), workspace_(std::move(postgres)) {
  install_extension(workspace_, compiler_);
  const Path data = workspace_.data();
  const model::WalFileName first = kGeometry.XLogFileName({1}, Script().first_segment);
  workspace_.run({workspace_.postgres.program("pg_resetwal"), "-l", to_string(first), data});
  workspace_.run({"/bin/cp", "-R", data / "pg_wal", data / "global/pg_control", workspace_.home()});
}

// A script changes no table, so the WAL and the control file are all there is to put back.
Path ScriptServer::rewind() const {
  constexpr const char* kCommands =
      "PATH=/usr/bin:/bin:$PATH; cd \"$1\" && rm -r data/pg_wal && "
      "cp -R pg_wal data && cp pg_control data/global";
  workspace_.run({"/bin/sh", "-c", kCommands, "sh", workspace_.home()});
  return workspace_.data();
}

// On a busy machine a starting server now and then logs a short record more. It is started again.
model::ScriptResult ScriptServer::run(const Script& script) const {
  constexpr int kMostStarts = 3;
  for (int starts = 1;; ++starts) {
    model::ScriptResult result = run_once(script);
    const model::OpResult& start = result.start;
    const bool is_clean = start.records.size() == script.first_records.size() &&
                          start.wal.insert == start.records.back().end;
    if (is_clean || starts == kMostStarts) return result;
  }
}

model::ScriptResult ScriptServer::run_once(const Script& script) const {
  std::vector<std::string> settings;
  for (const auto& [name, value] : server_settings(script))
    settings.push_back(fmt::format("{}={}", name, value));
  const Path data = rewind();
  Postmaster server(workspace_, settings);
  // One would write and initialise pages, and the other log running transactions.
  server.suspend("walwriter", "WalWriterMain");
  server.suspend("background writer", "Bgwriter(Main|Hibernate)");
  Connection session(server);
  return run_session([&](const std::string& sql) { return session.query(sql); }, data, script);
}

Script ScriptServer::as_run(Script script, const model::ScriptResult& result) const {
  script.settings.set("server_version", std::to_string(workspace_.postgres.major));
  for (std::size_t i = 0; i < script.ops.size(); ++i) {
    script.ops[i].renamed = result.ops[i].files.renamed;
  }
  return script;
}

}  // namespace walsim::real
