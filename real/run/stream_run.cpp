#include "real/run/stream_run.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace walsim::real {
namespace {

// In a record's header: its length, and then its kind and resource manager.
bool is_switch_record(std::string_view header) {
  using namespace std::string_view_literals;
  constexpr std::size_t kInfoAt = 16;
  return header.starts_with("\x18\0\0\0"sv) && header.substr(kInfoAt).starts_with("\x40\0"sv);
}

}  // namespace

void StreamRun::start() {
  if (!start_server()) return;
  scripts_.start_setup();
  if (!prepare("setup_sql to end", [&] { return scripts_.are_done(); })) return;
  monitor_ = add_client("monitor's client", [this] { guarded("monitor", [&] { monitor(); }); });
  if (!prepare("the replication slots", [&] { return monitors_backend_ != nullptr; })) return;
  add_clients();
  const auto is_warm = [&] {
    return std::ranges::all_of(inserters_, &Inserter::backend) &&
           std::ranges::all_of(consumers_, &Consumer::awaited) && at_rest();
  };
  if (!prepare("the clients to connect", is_warm)) return;
  for (Consumer& each : consumers_) each.is_to_read = true;
  run_aside({});
  if (!prepare("the readers", is_warm)) return;

  for (const std::string& place : setup.breakpoints) {
    if (!server.code.site_named(place.substr(0, place.find('*')))) count(Count::place_unknown);
  }
  has_begun_ = true;
  last_progress_ = now();
  for (Process* process : kernel().living()) joined(*process);
  scripts_.start_workload();
  run_aside({});
}

sim::Tally StreamRun::tally() const {
  sim::Tally tally = ServerRun::tally();
  tally.output = files_.written.hash();
  return tally;
}

sim::Values StreamRun::values(std::optional<ProcessId> owner) const {
  if (owner || steps() == 0) return {};
  sim::Values values = {
      {"seconds", fmt::format("{:.6f}", std::chrono::duration<double>(now()).count())},
      {"written", to_string(files_.written.end())}};
  for (const Consumer& each : consumers_)
    values.emplace_back(each.name + ".delivered", to_string(each.position()));
  return values;
}

void StreamRun::joined(Process& process) {
  if (process.parent == nullptr) return;
  files_.joined(process);
  wakeups_.joined(process);
  if (has_begun_ && &process != monitors_backend_)
    set_breakpoints(process, server.code, setup.breakpoints);
}

void StreamRun::logged(Process& process, const LogLine& line) { scripts_.logged(process, line); }

// A switch record ends with its segment, and the WAL writer is asked for a page header more. It
// dies, or flushes just that, and then readers fail just behind the header.
std::optional<Count> StreamRun::known_cause(const Process& process) const {
  const model::Geometry& geometry = setup.geometry;
  const auto has_said = [&](std::string_view words, Lsn lsn) {
    return has_logged(process, fmt::format("{} {}", words, to_string(lsn))) ||
           has_logged(process, fmt::format("{} {:X}/{:08X}", words, lsn.value >> 32U,
                                           lsn.value & UINT32_MAX));
  };
  const Lsn last_edge = geometry.segment_start(geometry.XLByteToSeg(files_.written.end()));
  for (Lsn edge = last_edge; edge.valid(); edge = edge - geometry.wal_segment_size) {
    if (!is_switch_record(
            files_.written.read(edge - model::SizeOfXLogRecord, model::SizeOfXLogRecord)))
      continue;
    const Lsn past_header = edge + model::SizeOfXLogLongPHD;
    const bool is_symptom =
        role_of(process) != "walwriter"
            ? has_said(" at", past_header) ||
                  has_said("past end of generated WAL: requested", past_header)
            : edge == last_edge && (has_said("PANIC:  xlog write request", edge) ||
                                    has_logged(process, "Insert >= Write"));
    if (is_symptom) return Count::switch_panic;
  }
  return std::nullopt;
}

void StreamRun::calling(Process& process) {
  ServerRun::calling(process);
  if (scripts_.calling(process)) last_progress_ = now();
  if (is_server(process)) files_.calling(process);
}

void StreamRun::reached(Process& process, Address place) {
  files_.reached(process, place);
  wakeups_.reached(process, place);
}

void StreamRun::printed(Process& process, std::string_view text) {
  is_server(process) ? ServerRun::printed(process, text) : scripts_.printed(process, text);
}

void StreamRun::stepped(Process& process) {
  if (process.at == Process::At::breakpoint) count(Count::stopped_at_breakpoint);
  wakeups_.stepped(process);
}

void StreamRun::ended(Process& process) {
  ServerRun::ended(process);
  scripts_.ended(process);
}

}  // namespace walsim::real
