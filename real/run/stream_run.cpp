#include "real/run/stream_run.hpp"

#include <algorithm>

namespace walsim::real {
namespace {

constexpr std::string_view kPastEnd = "request to flush past end of generated WAL; request ";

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

void StreamRun::joined(Process& process) {
  if (process.parent == nullptr) return;
  files_.joined(process);
  wakeups_.joined(process);
  if (has_begun_ && &process != monitors_backend_)
    set_breakpoints(process, server.code, setup.breakpoints);
}

void StreamRun::logged(Process& process, const LogLine& line) {
  scripts_.logged(process, line);
  if (const std::size_t at = line.text.find(kPastEnd); at != std::string::npos) {
    request_past_end_ = parse_lsn(std::string_view(line.text).substr(at + kPastEnd.size()));
  }
}

// A switch record ends with its segment, and the WAL writer is asked for a header's length more.
std::optional<Count> StreamRun::known_crash(const Process& process) {
  if (role_of(process) != "walwriter" || !request_past_end_ ||
      setup.geometry.XLogSegmentOffset(*request_past_end_) != model::SizeOfXLogLongPHD ||
      !(has_logged(process, "PANIC:  xlog write request") ||
        has_logged(process, "Insert >= Write"))) {
    return std::nullopt;
  }
  const Lsn record = *request_past_end_ - model::SizeOfXLogLongPHD - model::SizeOfXLogRecord;
  if (!is_switch_record(files_.written.read(record, model::SizeOfXLogRecord))) return std::nullopt;
  return Count::switch_panic;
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
