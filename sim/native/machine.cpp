#include "sim/native/machine.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "sim/base/limits.hpp"
#include "sim/base/text.hpp"
#include "sim/native/call.hpp"
#include "sim/native/filter.hpp"
#include "sim/trace/trace.hpp"

namespace walsim::sim::native {
namespace {

using namespace std::chrono_literals;

constexpr ProcessId kClock{0};

// While anyone has work, time passes no faster than this in a step, and no further than that in
// all. Else a preemption would look like a hang to the programs' own watchdogs.
constexpr Duration kLongestLeap = 1s;
constexpr Duration kLongestPreemption = 20s;

// A nap may be all that stands between a write and its wakeup, but some programs never stop.
constexpr Duration kLongestRestlessness = 5s;

constexpr int kStepsToGetName = 100;
constexpr int kStepsInTurn = 1000;
constexpr std::size_t kFramesShown = 3;

}  // namespace

Machine::Machine() { add_actor("clock", {}); }

ProcessId Machine::add_actor(const std::string& name, Actor actor) {
  // "A child of x #2" may be the second child of x, or the first of the second x.
  std::string unique = name;
  for (unsigned& count = namesakes_[name]; ++count > 1;) {
    unique = fmt::format("{} #{}", name, count);
    if (namesakes_.try_emplace(unique, 1).second) break;
  }
  actors_.push_back(std::move(actor));
  return add_process(unique);
}

ProcessId Machine::id_of(Process& process) {
  const auto [found, is_new] = ids_.try_emplace(&process);
  if (is_new) process.name = name(found->second = add_actor(process.name, {&process}));
  return found->second;
}

Process& Machine::launch(const std::string& name, const Program& program) {
  Process& process = kernel_.launch(program);
  process.name = name;
  static_cast<void>(id_of(process));
  return process;
}

ProcessId Machine::add_client(const std::string& name, std::function<void()> body) {
  return clients_.emplace_back(
      add_actor(name, {.client = std::make_unique<Client>(std::move(body))}));
}

void Machine::dismiss_clients() {
  for (const ProcessId id : std::exchange(clients_, {})) actors_[index(id)].client.reset();
}

void Machine::set_breakpoints(Process& process, const Executable& code,
                              const std::vector<std::string>& places) {
  for (const std::string& place : places) {
    const std::vector<std::string_view> parts = split(place, "*");
    const std::optional<Site> site = code.site_named(parts.front());
    if (!site) continue;
    const Address address = process.address_of(*site, code);
    breakpoint_names_[address] = parts.front();
    const auto pass = parts.size() > 1 ? std::stoul(std::string(parts.back())) : 1;
    process.breakpoints.end_steps_at(process.tracee, address, static_cast<unsigned>(pass));
  }
}

Readiness Machine::readiness(ProcessId id) const {
  if (is_over_) return Readiness::finished;
  if (id == kClock) return Readiness::timeout;
  const auto& [process, client] = actors_[index(id)];
  if (process != nullptr ? process->is_ready : client->is_ready) return Readiness::ready;
  const bool has_ended = process != nullptr ? process->has_ended() : client->has_ended();
  return has_ended ? Readiness::finished : Readiness::blocked;
}

std::optional<Pending> Machine::pending(ProcessId id) const {
  if (readiness(id) == Readiness::finished) return std::nullopt;
  const Process* process = actors_[index(id)].process;
  return Pending{
      .idle = id == kClock,
      .invites_preemption = process != nullptr && process->at == Process::At::breakpoint};
}

std::uint64_t Machine::site(ProcessId id) const {
  if (readiness(id) == Readiness::finished) return 0;
  const auto& [process, client] = actors_[index(id)];
  if (process == nullptr) return client ? mix(0, client->waits_for().operation) : 1;
  return process->at == Process::At::call ? mix(0, process->call) : process->tracee.registers.rip;
}

Hash Machine::shared_hash(std::optional<std::size_t> /*target*/) const {
  return mix(kernel_.history(), now().count());
}

void Machine::perform(ProcessId id, Readiness /*how*/) {
  effects_.clear();
  act(id);
  if (!is_in_detail_) return;
  for (const auto& [name, value] : gauges()) {
    std::string was = std::exchange(last_gauges_[name], value);
    if (was != value)
      effects_.push_back({Effect::Kind::write, name, value, std::move(was), "", true});
  }
}

void Machine::act(ProcessId id) {
  const ProcessId outer = std::exchange(running_, id);
  const auto& [process, client] = actors_[index(id)];
  if (process != nullptr) {
    kernel_.step(*process);
    name_newborn();
    stepped(*process);
  } else if (client) {
    kernel_.remember(index(id));
    client->step();
    kernel_.notice_io();
    if (client->can_go_on(now())) client->is_ready = true;
  } else {
    tick();
  }
  const bool may_have_changed =
      std::exchange(have_conditions_changed_, false) || process == nullptr;
  if (may_have_changed || !changed_sockets_.empty()) {
    wake_clients([&](Client& each) {
      const ClientWait& wait = each.waits_for();
      if (std::ranges::count(changed_sockets_, wait.socket.fd) > 0) return each.can_go_on(now());
      return may_have_changed && ((wait.condition && wait.condition()) ||
                                  wait.deadline.value_or(Duration::max()) <= now());
    });
    changed_sockets_.clear();
  }
  running_ = outer;
}

void Machine::wake_clients(FunctionRef<bool(Client&)> is_due) {
  for (const ProcessId id : clients_) {
    Client& client = *actors_[index(id)].client;
    if (client.is_ready || client.has_ended() || !is_due(client)) continue;
    client.is_ready = true;
    wake(id);
  }
}

void Machine::wait(const ClientWait& wait) {
  if (wait.socket.fd >= 0) kernel_.watch_socket(wait.socket.fd);
  actors_[index(running_)].client->wait(wait);
}

void Machine::became_ready(Process& process) {
  if (const auto found = ids_.find(&process); found != ids_.end()) wake(found->second);
}

void Machine::name_newborn() {
  for (; !newborn_.empty(); newborn_.pop_front()) {
    Process& child = *newborn_.front();
    for (int taken = 0; !child.has_ended(); ++taken) {
      const std::optional<std::string> name = name_for(child);
      if (name) child.name = *name;
      if (name || !child.is_ready || taken == kStepsToGetName) break;
      kernel_.step(child);
    }
    static_cast<void>(id_of(child));
  }
}

std::optional<Timeout> Machine::next_timeout() const {
  std::optional<Timeout> next;
  if (const auto timer = kernel_.next_timer()) next = {timer->owner->name, timer->deadline - now()};
  for (const ProcessId id : clients_) {
    const Client& client = *actors_[index(id)].client;
    const std::optional<Duration> deadline = client.waits_for().deadline;
    if (client.is_ready || !deadline || (next && next->duration <= *deadline - now())) continue;
    next = {name(id), std::max(*deadline - now(), Duration{})};
  }
  return next;
}

void Machine::tick() {
  const auto naps = [](const Process* each) { return each->wait && each->wait->is_nap(); };
  const bool is_still = std::ranges::none_of(kernel_.living(), naps);
  if (at_rest() && (is_still || now() - last_standstill_ > kLongestRestlessness)) {
    last_standstill_ = now();
    leapt_ = {};
    const bool is_rest = at_standstill(is_still);
    if (violation() || is_over_) return;
    wake_clients([&](Client& each) {
      return (is_rest && each.waits_for().for_rest) || each.can_go_on(now());
    });
    if (!at_rest()) return;
  }
  if (const std::optional<Timeout> next = next_timeout()) {
    const Duration leap =
        at_rest() ? next->duration
                  : std::min({next->duration, kLongestLeap, kLongestPreemption - leapt_});
    leapt_ = at_rest() ? Duration{} : leapt_ + leap;
    kernel_.pass_time(leap);
  } else if (at_rest()) {
    check_deadlock();
    is_over_ = !violation();
  }
}

bool Machine::run_until(FunctionRef<bool()> done, Duration patience) {
  const Duration deadline = now() + patience;
  const bool had_failed = violation().has_value();
  const auto goes_on = [&] { return !is_over_ && violation().has_value() == had_failed; };
  ++asides_;
  while (!done() && goes_on() && now() <= deadline) {
    check_limits();
    if (at_rest()) act(kClock);
    for (const ProcessId id : processes()) {
      for (int taken = 0; taken < kStepsInTurn && readiness(id) == Readiness::ready; ++taken)
        act(id);
    }
  }
  --asides_;
  return done() && goes_on();
}

void Machine::run_aside(const std::vector<ProcessId>& few) {
  ++asides_;
  wake_clients(
      [&](Client& each) { return each.waits_for().condition && each.waits_for().condition(); });
  for (int taken = 0; taken < kStepsInTurn; ++taken) {
    const auto next =
        std::ranges::find(few, Readiness::ready, [&](ProcessId id) { return readiness(id); });
    if (next == few.end()) break;
    act(*next);
  }
  --asides_;
}

void Machine::note(std::string_view kind, FunctionRef<std::string()> sentence,
                   const Process* actor) {
  if (!is_in_detail_ || asides_ > 0) return;
  effects_.push_back({Effect::Kind::note, std::string(kind), sentence(), "",
                      actor != nullptr ? whereabouts(*actor) : ""});
}

void Machine::fail(ProcessId who, Violation violation) {
  if (!this->violation()) effects_.push_back({Effect::Kind::fail, violation.property});
  convict({std::move(violation), who});
}

TraceStep Machine::action_of(const Process& process) const {
  switch (process.at) {
    case Process::At::call:
      return {process.name, call_name(process.call), Call::target(kernel_, process)};
    case Process::At::breakpoint:
      return {process.name, "access", breakpoint_names_.at(process.tracee.registers.rip)};
    case Process::At::spin:
      return {process.name, "spin"};
    case Process::At::vfork:
      return {process.name, "return from vfork"};
    default:
      return {process.name, "begin"};
  }
}

TraceStep Machine::describe(ProcessId id) {
  const auto& [process, client] = actors_[index(id)];
  if (client) return {name(id), std::string(client->waits_for().operation)};
  if (process == nullptr) {
    return {.process = name(id),
            .operation = "wait",
            .timeout = next_timeout().value_or(Timeout{"none"})};
  }
  TraceStep step = action_of(*process);
  if (!process->is_ready && process->wait->deadline) {
    step.timeout = {step.operation, *process->wait->deadline - now()};
  }
  if (is_in_detail_) {
    for (Frame& frame : stacks_.frames(process->tracee))
      step.stack.push_back(std::move(frame.function));
    std::ranges::reverse(step.stack);
  }
  return step;
}

std::string Machine::whereabouts(const Process& process) {
  std::vector<std::string> shown;
  for (const Frame& frame : stacks_.frames(process.tracee)) {
    if (shown.empty() || (shown.size() < kFramesShown && matters(frame)))
      shown.push_back(frame.text());
  }
  return shown.empty() ? "an unknown place" : join(shown, " < ");
}

std::optional<Effect> Machine::preemption_of(ProcessId id) {
  const Process* process = actors_[index(id)].process;
  if (process == nullptr || !process->is_ready || !is_in_detail_) return std::nullopt;
  const bool is_at_call = process->at == Process::At::call;
  return Effect{
      Effect::Kind::note, std::string(kPreemptionNote),
      fmt::format("is stopped{} in {}", is_at_call ? " before " + action(action_of(*process)) : "",
                  whereabouts(*process))};
}

std::vector<Held> Machine::hand_over() {
  std::vector<Held> held;
  for (const Process* process : kernel_.living()) {
    held.push_back({process->name, process->tracee.pid(), process->program, whereabouts(*process)});
  }
  kernel_.release();
  end();
  return held;
}

}  // namespace walsim::sim::native
