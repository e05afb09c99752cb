#include "real/run/server_run.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <cstring>

#include "real/host/workspace.hpp"
#include "real/run/configuration.hpp"

namespace walsim::real {
namespace {

constexpr std::size_t kLinesKept = 8;
constexpr std::size_t kBytesKept = 1000;  // of what each process has logged
constexpr std::size_t kMostUnaccepted = 8;
constexpr std::size_t kStateLength = 5;
constexpr std::string_view kTitleStart = "postgres: ";

// Of the functions that say what a process is doing, as against how.
constexpr std::array<std::string_view, 12> kTellingWords = {
    "XLog",       "xlog",   "Wal",         "WAL",     "ConditionVariable", "Checkpoint",
    "CheckPoint", "Commit", "Replication", "SyncRep", "Logical",           "LWLock"};

LogLine parse_line(std::string_view text) {
  const bool has_state =
      text.size() > kStateLength && text[kStateLength] == ' ' && text[kStateLength - 1] != ':';
  if (!has_state) return {"", std::string(text)};
  return {std::string(text.substr(0, kStateLength)), std::string(text.substr(kStateLength + 1))};
}

}  // namespace

bool LogLine::is_error() const {
  return std::ranges::any_of(std::array{"ERROR:", "FATAL:", "PANIC:", "TRAP:"},
                             [&](const char* level) { return text.starts_with(level); });
}

sim::native::Program Server::program(std::string_view name,
                                     std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), installation.program(name));
  // Without a PATH, initdb imports none of this machine's locales.
  return {std::move(arguments),
          {"LC_ALL=C", "TZ=UTC", "PATH=/nonexistent", fmt::format("HOME={}", sim::native::kHome),
           fmt::format("PGHOST={}", sim::native::kHome), "PGPORT=5432",
           fmt::format("PGUSER={}", kRole), fmt::format("PGDATABASE={}", kDatabase)}};
}

std::string as_known(Count bug) {
  return fmt::format(". This is the known bug {}", kCountNames.at(index(bug)));
}

ServerRun::ServerRun(const Server& its_server, const sim::native::FolderImage& cluster,
                     Setup its_setup)
    : server(its_server), setup(std::move(its_setup)), cluster_(cluster) {}

sim::Tally ServerRun::tally() const { return {.events = shared_hash({}), .counts = counts_}; }

bool ServerRun::violate(std::string_view property, ProcessId who, std::string message) {
  if (setup.checks(property)) fail(who, {std::string(property), std::move(message)});
  return setup.checks(property);
}

bool ServerRun::passes_over(Count bug) {
  count(bug);
  return setup.known != "fail" && setup.known != kCountNames.at(index(bug));
}

void ServerRun::end_early() {
  if (violation() || !has_work_left()) return;
  count(Count::run_ended_early);
  end();
}

bool ServerRun::start_server() {
  unpack(cluster_, kernel().sandbox());
  sim::native::unpack({{fmt::format("{}/postgresql.conf", kDataFolder),
                        configuration(setup, server.installation.major)}},
                      kernel().sandbox());
  postmaster_ = &launch(
      "postmaster",
      server.program("postgres", {"-D", fmt::format("{}/{}", sim::native::kHome, kDataFolder)}));
  return prepare("the server to start", [&] { return is_up_; });
}

bool ServerRun::prepare(std::string_view what, sim::FunctionRef<bool()> done) {
  if (run_until(done, kPatience)) return true;
  if (violation()) return false;
  throw sim::InputError(fmt::format("waited in vain for {}. The log ends:\n  {}", what,
                                    sim::join({last_lines_.begin(), last_lines_.end()}, "\n  ")));
}

void ServerRun::await_room_to_connect() {
  const auto has_room = [&] { return expected_.size() < kMostUnaccepted; };
  while (!has_room()) wait({.operation = "connect", .condition = has_room});
}

void ServerRun::calling(Process& process) {
  const bool accepts = process.call == SYS_accept || process.call == SYS_accept4;
  if (&process != postmaster_ || !accepts || expected_.empty()) return;
  accepted_ = std::move(expected_.front());
  expected_.pop_front();
}

std::optional<std::string> ServerRun::name_for(Process& child) {
  if (child.parent != postmaster_) return child.name;
  const std::string title = child.tracee.text(child.command_line);
  if (!accepted_ && !title.starts_with(kTitleStart)) return std::nullopt;
  const std::string own(accepted_ ? ""
                                  : sim::trim(std::string_view(title).substr(kTitleStart.size())));
  const Backend backend = std::exchange(accepted_, {}).value_or(Backend{own, own});
  *backend.process = &child;
  roles_[&child] = backend.role;
  joined(child);
  return backend.name;
}

const std::string& ServerRun::role_of(const Process& process) const {
  const auto found = roles_.find(&process);
  return found != roles_.end() ? found->second : process.name;
}

bool ServerRun::has_logged(const Process& process, std::string_view words) const {
  const auto found = last_words_.find(&process);
  return found != last_words_.end() && found->second.find(words) != std::string::npos;
}

bool ServerRun::matters(const sim::native::Frame& frame) const {
  if (frame.function == "WalSndWakeupProcessRequests") return false;
  return std::ranges::any_of(kTellingWords, [&](std::string_view word) {
    return frame.function.find(word) != std::string::npos;
  });
}

void ServerRun::probe(Process& process, std::string_view function,
                      sim::native::Breakpoints::Times times) {
  if (const auto site = server.code.function(function)) {
    process.breakpoints.probe(process.tracee, process.address_of(*site, server.code), times);
  }
}

bool ServerRun::is_start_of(std::string_view function, const Process& process,
                            Address place) const {
  return server.code.function(function) == process.site_of(place, server.code);
}

bool ServerRun::is_inside(const Process& process, std::string_view function) {
  return std::ranges::any_of(stacks().addresses(process.tracee), [&](Address each) {
    return server.code.is_within(process.site_of(each, server.code), function);
  });
}

void ServerRun::printed(Process& process, std::string_view text) {
  for (const std::string_view part : sim::split(text, "\n")) {
    const LogLine line = parse_line(part);
    // What has no level is a backtrace, or goes on from the line before.
    if (is_up_ && line.state.empty() && !line.is_error()) continue;
    if (!line.text.empty()) last_lines_.push_back(line.text);
    if (last_lines_.size() > kLinesKept) last_lines_.pop_front();
    std::string& words = last_words_[&process];
    words = words.substr(words.size() - std::min(words.size(), kBytesKept)) + line.text;
    is_up_ |= line.text.ends_with("ready to accept connections");
    if (line.is_error()) {
      note(sim::kErrorNote, [&] { return line.text; });
    } else if (!line.text.starts_with("STATEMENT:")) {
      note("log", [&] { return "logs " + line.text; });
    }
    logged(process, line);
  }
}

void ServerRun::ended(Process& process) {
  Machine::ended(process);
  if (!is_server(process) || (WIFEXITED(process.status) && &process != postmaster_)) return;
  if (WIFEXITED(process.status) && !is_up_) {
    throw sim::InputError("the server did not start:\n  " +
                          sim::join({last_lines_.begin(), last_lines_.end()}, "\n  "));
  }
  const ProcessId id = id_of(process);
  std::string message =
      WIFEXITED(process.status)
          ? fmt::format("{} exits with the code {}", name(id), WEXITSTATUS(process.status))
          : fmt::format("{} dies of SIG{}{}", name(id), sigabbrev_np(WTERMSIG(process.status)),
                        crash_site_.empty() ? "" : " in " + crash_site_);
  // No step will quote the log.
  if (steps() == 0 && !last_lines_.empty()) message += ". The log ends: " + last_lines_.back();
  const std::optional<Count> bug = known_cause(process);
  if (!bug || !passes_over(*bug)) violate("no-panic", id, message + (bug ? as_known(*bug) : ""));
  end_early();
}

}  // namespace walsim::real
