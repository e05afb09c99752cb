#include "real/server/server_run.hpp"

#include <fmt/core.h>
#include <sys/syscall.h>

#include <cstring>

#include "real/host/workspace.hpp"
#include "real/server/configuration.hpp"
#include "real/server/recycled_segments.hpp"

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

const Process& first_ancestor(const Process& process) {
  const Process* first = &process;
  while (first->parent != nullptr) first = first->parent;
  return *first;
}

std::string on(const Node& node) { return node.number == 0 ? "" : " on " + node.name; }

std::string log_of(const Node& node) {
  return sim::join({node.last_lines.begin(), node.last_lines.end()}, "\n  ");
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
           fmt::format("PGUSER={}", kSuperuser), fmt::format("PGDATABASE={}", kDatabase)}};
}

std::string as_known(Count bug) {
  return fmt::format(". This is the known bug {}", kCountNames.at(index(bug)));
}

std::string seconds_text(Duration time) {
  return fmt::format("{:.3g} s", std::chrono::duration<double>(time).count());
}

ServerRun::ServerRun(const Server& its_server, const sim::native::FolderImage& cluster,
                     Setup its_setup)
    : server(its_server),
      setup(std::move(its_setup)),
      primary(&nodes.emplace_back(0, kernel().sandbox())),
      cluster_(cluster) {
  for (model::Size i = 1; i <= setup.standbys; ++i)
    nodes.emplace_back(i, kernel().sandbox()).upstream = &nodes[setup.cascade ? i - 1 : 0];
}

sim::Tally ServerRun::tally() const { return {.events = shared_hash({}), .counts = counts_}; }

void ServerRun::count_lines(const LineSites& lines) {
  lines_ = lines;
  counts_.resize(kCountNames.size() + lines.size());
}

void ServerRun::watch_lines(Process& process) {
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (counts_[kCountNames.size() + i] > 0) continue;
    for (const sim::native::Site site : lines_[i])
      process.breakpoints.note_first_pass(process.tracee, process.address_of(site, server.code));
  }
}

// Any other child is on its way to run a command, and may share its parent's memory.
void ServerRun::born(Process& child) {
  Machine::born(child);
  if (postmasters_.contains(child.parent) && !child.holds_parent) watch_lines(child);
}

void ServerRun::passed(Process& process, Address place) {
  for (std::size_t i = 0; i < lines_.size(); ++i) {
    if (lines_[i].contains(process.site_of(place, server.code)))
      counts_[kCountNames.size() + i] = 1;
  }
}

bool ServerRun::violate(std::string_view property, ProcessId who, std::string message) {
  if (!setup.checks(property)) return false;
  if (violation() || !has_work_left()) return true;
  for (const auto& [bug, properties, victim] : suspects_) {
    if (victim && victim != who) continue;
    if (!properties.empty() && std::ranges::count(properties, property) == 0) continue;
    if (passes_over(bug)) {
      end_early();
      return true;
    }
    message += as_known(bug);
    break;
  }
  fail(who, {std::string(property), std::move(message)});
  return true;
}

void ServerRun::violate_and_end(std::string_view property, ProcessId who, std::string message) {
  violate(property, who, std::move(message));
  end_early();
}

void ServerRun::suspect(Count bug, std::vector<std::string_view> properties,
                        std::optional<ProcessId> victim) {
  suspects_.push_back({bug, std::move(properties), victim});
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

bool ServerRun::start_servers() {
  const sim::native::Sandbox& sandbox = kernel().sandbox();
  if (setup.archive != Archive::off)
    sim::native::unpack({{fmt::format("{}/", kArchiveFolder), ""}}, sandbox);
  for (Node& node : nodes) {
    // A copy of a server that was shut down is a base backup.
    sim::native::FolderImage own = {
        {"postgresql.conf", configuration(setup, server.installation.major, node)}};
    if (node.is_standby) own["standby.signal"];
    sim::native::unpack({{node.folder + "/", ""}}, sandbox);
    unpack(cluster_, sandbox, node.folder + "/");
    unpack(own, sandbox, node.folder + "/");
    add_recycled_segments(node, setup, sandbox);
    if (setup.is_disturbed()) node.disk.emplace(sandbox, node.folder, disk_rules(setup));
    start_node(node);
    if (!prepare(node.name + " to start", [&] { return node.state == Node::State::up; }))
      return false;
  }
  have_started_ = true;
  return true;
}

void ServerRun::start_node(Node& node) {
  // A postmaster that has died while making this leaves it empty. A reboot would remove it.
  unlinkat(kernel().sandbox().home(), fmt::format(".s.PGSQL.{}.lock", node.port()).c_str(), 0);
  node.state = Node::State::launched;
  node.is_injured = false;
  node.postmaster = &launch(
      "postmaster" + on(node),
      server.program("postgres", {"-D", fmt::format("{}/{}", sim::native::kHome, node.folder)}));
  postmasters_[node.postmaster] = &node;
  watch_lines(*node.postmaster);
}

bool ServerRun::prepare(std::string_view what, sim::FunctionRef<bool()> done) {
  if (run_until(done, kPatience)) return true;
  if (violation()) return false;
  std::string logs;
  for (const Node& node : nodes)
    logs += fmt::format("\nThe log of {} ends:\n  {}", node.name, log_of(node));
  throw sim::InputError(fmt::format("waited in vain for {}.{}", what, logs));
}

void ServerRun::injure(Process& process) {
  injured_.insert(&process);
  node_of(process)->is_injured = true;
  reconsider_conditions();
}

void ServerRun::wait_until(std::string_view operation, sim::FunctionRef<bool()> condition) {
  while (!condition()) wait({.operation = operation, .condition = condition});
}

void ServerRun::await_room_to_connect(const Node& node) {
  wait_until("connect", [&] { return node.expected.size() < kMostUnaccepted; });
}

Node* ServerRun::node_of(const Process& process) const {
  const auto found = postmasters_.find(&first_ancestor(process));
  return found != postmasters_.end() ? found->second : nullptr;
}

bool ServerRun::is_server(const Process& process) const {
  return node_of(process) != nullptr && process.family == first_ancestor(process).family;
}

void ServerRun::calling(Process& process) {
  Node* node = node_of(process);
  if (node == nullptr) return;
  if (node->disk) node->disk->calling(process);
  const bool accepts = process.call == SYS_accept || process.call == SYS_accept4;
  if (&process != node->postmaster || !accepts || node->expected.empty()) return;
  node->accepted = std::move(node->expected.front());
  node->expected.pop_front();
}

void ServerRun::called(Process& process) {
  if (Node* node = node_of(process); node != nullptr && node->disk) node->disk->called(process);
}

std::optional<std::string> ServerRun::name_for(Process& child) {
  if (!postmasters_.contains(child.parent)) return child.name;
  Node& node = *node_of(child);
  const std::string title = child.tracee.text(child.command_line);
  if (!node.accepted && !title.starts_with(kTitleStart)) return std::nullopt;
  const std::string own(
      node.accepted ? "" : sim::trim(std::string_view(title).substr(kTitleStart.size())));
  const Backend backend = std::exchange(node.accepted, {}).value_or(Backend{own + on(node), own});
  *backend.process = &child;
  roles_[&child] = backend.role;
  joined(child);
  return backend.name;
}

const std::string& ServerRun::role_of(const Process& process) const {
  const auto found = roles_.find(&process);
  return found != roles_.end() ? found->second : process.name;
}

bool ServerRun::is_under_test(const Process& process) const {
  return process.parent != nullptr && is_server(process) && role_of(process) != "monitor" &&
         role_of(process) != "keeper";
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
  Node& node = *node_of(process);
  for (const std::string_view part : sim::split(text, "\n")) {
    const LogLine line = parse_line(part);
    // What has no level is a backtrace, or goes on from the line before.
    if (have_started_ && line.state.empty() && !line.is_error()) continue;
    std::string& words = last_words_[&process];
    words = words.substr(words.size() - std::min(words.size(), kBytesKept)) + line.text;
    if (line.is_error()) {
      note(sim::kErrorNote, [&] { return line.text; });
    } else if (!line.text.starts_with("STATEMENT:")) {
      note("log", [&] { return "logs " + line.text; });
    }
    follow_log(node, line);
    logged(process, line);
  }
}

void ServerRun::follow_log(Node& node, const LogLine& line) {
  using State = Node::State;
  if (!line.text.empty()) node.last_lines.push_back(line.text);
  if (node.last_lines.size() > kLinesKept) node.last_lines.pop_front();
  const State before = node.state;
  const bool takes_writes = line.text.ends_with("ready to accept connections");
  if (node.state == State::launched) node.state = State::recovering;
  if (node.state != State::stopping) {
    if (line.text.ends_with("terminating any other active server processes"))
      node.interrupt(State::recovering);
    if (takes_writes || line.text.ends_with("ready to accept read-only connections")) {
      node.state = State::up;
      node.is_open = false;
    }
  }
  if (takes_writes) node.is_standby = false;
  if (takes_writes || node.state != before) reconsider_conditions();
}

bool ServerRun::is_end_expected(const Process& process, const Node& node) const {
  if (node.is_retired) return true;
  if (&process == node.postmaster)
    return node.is_injured || (node.state == Node::State::stopping && process.status == 0);
  if (process.parent != node.postmaster) return true;  // on its way to run a command
  // The postmaster kills those who take too long to quit.
  return WIFEXITED(process.status) || injured_.contains(&process) ||
         (WTERMSIG(process.status) == SIGKILL && node.state != Node::State::up);
}

void ServerRun::ended(Process& process) {
  Machine::ended(process);
  if (!is_server(process)) return;
  Node& node = *node_of(process);
  const bool is_expected = is_end_expected(process, node);
  if (&process == node.postmaster) {
    node.interrupt(Node::State::down);
    node.expected.clear();
    node.accepted.reset();
    reconsider_conditions();
  }
  // Its postmaster is about to end the others.
  if (injured_.contains(&process) && !WIFEXITED(process.status) && node.state == Node::State::up)
    node.interrupt(Node::State::recovering);
  if (is_expected) return;
  if (WIFEXITED(process.status) && !have_started_)
    throw sim::InputError("the server did not start:\n  " + log_of(node));
  const ProcessId id = id_of(process);
  std::string message =
      WIFEXITED(process.status)
          ? fmt::format("{} exits with the code {}", name(id), WEXITSTATUS(process.status))
          : fmt::format("{} dies of SIG{}{}", name(id), sigabbrev_np(WTERMSIG(process.status)),
                        crash_site_.empty() ? "" : " in " + crash_site_);
  // No step will quote the log.
  if (steps() == 0 && !node.last_lines.empty())
    message += ". The log ends: " + node.last_lines.back();
  const std::optional<Count> bug = known_cause(process);
  if (!bug || !passes_over(*bug)) violate("no-panic", id, message + (bug ? as_known(*bug) : ""));
  end_early();
}

}  // namespace walsim::real
