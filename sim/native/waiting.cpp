// When a process that waits can go on.
#include <algorithm>

#include "sim/native/kernel.hpp"

namespace walsim::sim::native {
namespace {

// Of a descriptor that the supervisor cannot poll for the process.
short events_of(const OpenFile* file, short wanted, Signals pending) {
  if (file == nullptr) return POLLNVAL;
  if (file->kind == OpenFile::Kind::signals) return (file->signals & pending) != 0 ? POLLIN : 0;
  return static_cast<short>(wanted & (POLLIN | POLLOUT));
}

}  // namespace

void Kernel::begin_wait(Process& process, Wait wait) {
  for (const pollfd& each : wait.descriptors) {
    const auto file = process.files.find(each.fd);
    const bool is_stream =
        file != process.files.end() && file->second->kind == OpenFile::Kind::stream;
    wait.copies.push_back(
        {is_stream ? file->second->copy(process.tracee, each.fd, poller_) : -1, each.events, 0});
  }
  next_deadline_ = std::min(next_deadline_, wait.deadline.value_or(Duration::max()));
  process.wait = std::move(wait);
  process.is_ready = look(process) != Wake::none;
}

// Also sets the descriptors' `revents`.
Wake Kernel::look(Process& process) {
  Wait& wait = *process.wait;
  if (wait.is_over) return Wake::event;
  if (process.at == Process::At::vfork) return Wake::none;
  if (wait.is_hang) return *wait.deadline <= now() ? Wake::timeout : Wake::none;
  const Signals pending = process.may_have_signal ? process.tracee.pending_signals() : 0;
  process.may_have_signal = pending != 0;

  while (!wait.copies.empty() && poll(wait.copies.data(), wait.copies.size(), 0) < 0) {
    if (errno != EINTR) system_failure("poll a process's descriptors");
  }
  bool has_event = wait.for_child && !has_only_running_children(process);
  for (std::size_t i = 0; i < wait.copies.size(); ++i) {
    pollfd& each = wait.descriptors[i];
    each.revents =
        wait.copies[i].fd >= 0
            ? wait.copies[i].revents
            : events_of(process.file(static_cast<std::uint64_t>(each.fd)), each.events, pending);
    has_event |= each.revents != 0;
  }
  if (has_event) return Wake::event;
  if (pending != 0 && (pending & ~process.tracee.blocked_signals()) != 0) return Wake::signal;
  return wait.deadline && *wait.deadline <= now() ? Wake::timeout : Wake::none;
}

// Among those that its wait4() asks about, of which there must be some.
bool Kernel::has_only_running_children(const Process& parent) const {
  const auto wanted = static_cast<pid_t>(parent.arguments[0]);
  bool has_any = false;
  for (const Process& child : all_) {
    if (child.parent != &parent || child.is_reaped || (wanted > 0 && child.inner_pid != wanted)) {
      continue;
    }
    if (child.has_ended()) return false;
    has_any = true;
  }
  return has_any;
}

void Kernel::end_wait(Process& process) {
  process.wait->is_over = true;
  may_be_ready_.push_back(&process);
}

void Kernel::note_signal(Process& receiver) {
  receiver.may_have_signal = true;
  may_be_ready_.push_back(&receiver);
}

void Kernel::notice_io() {
  has_done_io_ = true;
  settle();
}

void Kernel::pass_time(Duration time) {
  clock_.advance(time);
  settle();
}

std::optional<Kernel::Timer> Kernel::next_timer() const {
  std::optional<Timer> next;
  for (Process* process : living_) {
    const bool waits = !process->is_ready && process->wait;
    for (const auto deadline : {process->alarm, waits ? process->wait->deadline : std::nullopt}) {
      if (deadline && (!next || *deadline < next->deadline)) next = {process, *deadline};
    }
  }
  return next;
}

void Kernel::fire_timers() {
  next_deadline_ = Duration::max();
  for (Process* process : living_) {
    if (process->alarm && *process->alarm <= now()) {
      process->alarm.reset();
      kill(process->tracee.pid(), SIGALRM);
      note_signal(*process);
    }
    next_deadline_ = std::min(next_deadline_, process->alarm.value_or(Duration::max()));
    if (!process->wait || !process->wait->deadline) continue;
    if (*process->wait->deadline <= now()) {
      may_be_ready_.push_back(process);
    } else {
      next_deadline_ = std::min(next_deadline_, *process->wait->deadline);
    }
  }
}

// Finds those whose waits may be over, and looks at them in an order that is the same in every run.
void Kernel::settle() {
  if (now() >= next_deadline_) fire_timers();
  if (std::exchange(has_done_io_, false)) {
    for (const int changed : poller_.changed()) {
      listener_.socket_changed(changed);
      for (Process* process : living_) {
        if (!process->is_ready &&
            std::ranges::count(process->wait->copies, changed, &pollfd::fd) > 0) {
          may_be_ready_.push_back(process);
        }
      }
    }
  }
  std::ranges::sort(may_be_ready_, {}, &Process::number);
  for (Process* process : may_be_ready_) {
    if (process->is_ready || !process->wait || look(*process) == Wake::none) continue;
    process->is_ready = true;
    listener_.became_ready(*process);
  }
  may_be_ready_.clear();
}

}  // namespace walsim::sim::native
