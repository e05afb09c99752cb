// System calls that wait, and those that tell or set times.
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <algorithm>

#include "sim/native/call.hpp"

namespace walsim::sim::native {
namespace {

using std::chrono::duration_cast;
using std::chrono::microseconds;
using std::chrono::seconds;

// Far enough to be never, and near enough not to overflow.
constexpr time_t kLongestWait = 4'000'000'000;

// Of select(), by argument from the second on.
constexpr std::array<short, 3> kSetEvents = {POLLIN, POLLOUT, POLLPRI};

Duration duration_of(const timeval& time) {
  return seconds(std::min(time.tv_sec, kLongestWait)) + microseconds(time.tv_usec);
}

timeval to_timeval(Duration time) {
  return {duration_cast<seconds>(time).count(),
          duration_cast<microseconds>(time % seconds(1)).count()};
}

int futex_command(const Arguments& arguments) {
  return static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
}

}  // namespace

timespec Call::to_timespec(Duration time) {
  return {duration_cast<seconds>(time).count(), (time % seconds(1)).count()};
}

std::optional<Duration> Call::after(Address timespec, bool is_absolute) const {
  if (timespec == 0) return std::nullopt;
  const auto time = tracee_.get<struct timespec>(timespec);
  return seconds(std::min(time.tv_sec, kLongestWait)) + Duration(time.tv_nsec) +
         (is_absolute ? -kEpoch : kernel_.now());
}

std::optional<Duration> Call::after_milliseconds(std::uint64_t count) const {
  const std::chrono::milliseconds time(static_cast<int>(count));
  return time.count() >= 0 ? std::optional(kernel_.now() + time) : std::nullopt;
}

void Call::epoll_create() { add_file(let_kernel(), OpenFile::Kind::epoll, "epoll"); }

// The kernel's own instance stays empty. To poll it from here would lose a signalfd's events.
void Call::epoll_ctl() {
  const auto watched = process_.files.find(int_argument(2));
  if (file() == nullptr || watched == process_.files.end()) return answer(-EBADF);
  auto& interests = process_.files.at(descriptor())->interests;
  std::erase_if(interests, [](const auto& each) { return each.second.file.expired(); });
  const bool is_there = interests.contains(int_argument(2));
  if (is_there == (int_argument(1) == EPOLL_CTL_ADD)) return answer(is_there ? -EEXIST : -ENOENT);
  if (int_argument(1) == EPOLL_CTL_DEL) {
    interests.erase(int_argument(2));
  } else {
    const auto event = tracee_.get<epoll_event>(arguments_[3]);
    if ((event.events & (EPOLLET | EPOLLONESHOT)) != 0) refuse("with EPOLLET or EPOLLONESHOT");
    interests[int_argument(2)] = {event, watched->second};
  }
  answer(0);
}

std::optional<Wait> Call::until_epoll() const {
  if (file() == nullptr || file()->kind != OpenFile::Kind::epoll) refuse("on no epoll instance");
  if (process_.call == SYS_epoll_pwait && arguments_[4] != 0) refuse("with a signal mask");
  Wait wait{.deadline = after_milliseconds(arguments_[3])};
  for (const auto& [number, interest] : file()->interests) {
    if (interest.file.expired()) continue;
    wait.descriptors.push_back({number, static_cast<short>(interest.event.events), 0});
  }
  return wait;
}

void Call::epoll_wait() {
  std::vector<epoll_event> events;
  for (const pollfd& each : process_.wait->descriptors) {
    if (each.revents == 0 || std::ssize(events) == int_argument(2)) continue;
    events.push_back(
        {static_cast<std::uint32_t>(each.revents), file()->interests.at(each.fd).event.data});
  }
  if (!events.empty()) tracee_.write(arguments_[1], std::as_bytes(std::span(events)));
  answer(std::ssize(events));
}

std::optional<Wait> Call::until_poll() const {
  const bool has_timespec = process_.call == SYS_ppoll;
  if (has_timespec && arguments_[3] != 0) refuse("with a signal mask");
  Wait wait{.deadline = has_timespec ? after(arguments_[2]) : after_milliseconds(arguments_[2])};
  for (std::size_t i = 0; i < arguments_[1]; ++i) {
    const auto each = tracee_.get<pollfd>(arguments_[0] + i * sizeof(pollfd));
    if (each.fd >= 0) wait.descriptors.push_back(each);
  }
  return wait;
}

std::optional<Wait> Call::until_select() const {
  Wait wait;
  if (process_.call == SYS_pselect6) {
    if (arguments_[5] != 0 && tracee_.get<Address>(arguments_[5]) != 0)
      refuse("with a signal mask");
    wait.deadline = after(arguments_[4]);
  } else if (arguments_[4] != 0) {
    wait.deadline = kernel_.now() + duration_of(tracee_.get<timeval>(arguments_[4]));
  }
  for (std::size_t set = 0; set < kSetEvents.size(); ++set) {
    if (arguments_.at(set + 1) == 0) continue;
    const auto members = tracee_.get<fd_set>(arguments_.at(set + 1));
    for (int number = 0; number < std::min(int_argument(0), FD_SETSIZE); ++number) {
      if (FD_ISSET(number, &members)) wait.descriptors.push_back({number, kSetEvents.at(set), 0});
    }
  }
  return wait;
}

// Also select().
void Call::poll() {
  const bool has_list = rule_->wait == &Call::until_poll;
  const Wait& wait = *process_.wait;
  std::int64_t count = 0;
  if (has_list) {
    for (std::size_t i = 0, next = 0; i < arguments_[1]; ++i) {
      const Address place = arguments_[0] + i * sizeof(pollfd);
      const short events =
          tracee_.get<pollfd>(place).fd >= 0 ? wait.descriptors.at(next++).revents : short{0};
      tracee_.put(place + offsetof(pollfd, revents), events);
      count += events != 0 ? 1 : 0;
    }
    return answer(count);
  }
  for (std::size_t set = 0; set < kSetEvents.size(); ++set) {
    fd_set members{};
    for (const pollfd& each : wait.descriptors) {
      if (each.events != kSetEvents.at(set) || each.revents == 0) continue;
      FD_SET(each.fd, &members);
      ++count;
    }
    tracee_.put(arguments_.at(set + 1), members);
  }
  answer(count);
}

std::optional<Wait> Call::until_slept() const {
  if (process_.call == SYS_nanosleep) return Wait{.deadline = after(arguments_[0])};
  return Wait{.deadline = after(arguments_[2], (arguments_[1] & TIMER_ABSTIME) != 0)};
}

void Call::sleep() { answer(0); }

// There are no threads that it could wake.
bool Call::is_private_wake(const Process& process) {
  return static_cast<int>(process.arguments[1]) == FUTEX_WAKE_PRIVATE;
}

std::optional<Wait> Call::until_futex() const {
  const int command = futex_command(arguments_);
  if (command == FUTEX_WAKE) return std::nullopt;
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) {
    refuse("with the command " + std::to_string(command));
  }
  if (tracee_.get<int>(arguments_[0]) != int_argument(2)) return std::nullopt;
  return Wait{.deadline = after(arguments_[3], command == FUTEX_WAIT_BITSET),
              .futex = arguments_[0]};
}

void Call::futex() {
  if (futex_command(arguments_) != FUTEX_WAKE) {
    return answer(!process_.wait ? -EAGAIN : wake_ == Wake::timeout ? -ETIMEDOUT : 0);
  }
  int woken = 0;
  for (Process* other : kernel_.living_) {
    if (woken == int_argument(2) || is_private_wake(process_)) break;
    if (other->family != process_.family || !other->wait || other->wait->futex != arguments_[0] ||
        other->wait->is_over) {
      continue;
    }
    kernel_.end_wait(*other);
    ++woken;
  }
  answer(woken);
}

void Call::signalfd() {
  if (descriptor() != -1 || (arguments_[3] & O_NONBLOCK) == 0)
    refuse("for a descriptor that blocks, or that exists");
  const std::int64_t number = let_kernel();
  add_file(number, OpenFile::Kind::signals, "signalfd");
  if (number >= 0)
    process_.files.at(static_cast<int>(number))->signals = tracee_.get<Signals>(arguments_[1]);
}

void Call::set_alarm() {
  const Duration left = process_.alarm.value_or(kernel_.now()) - kernel_.now();
  Duration wanted = seconds(static_cast<std::uint32_t>(arguments_[0]));
  if (process_.call == SYS_setitimer) {
    const auto timer = tracee_.get<itimerval>(arguments_[1]);
    if (int_argument(0) != ITIMER_REAL || duration_of(timer.it_interval) != Duration{}) {
      refuse("for a timer that repeats, or that counts the processor's time");
    }
    wanted = duration_of(timer.it_value);
    tracee_.put(arguments_[2], itimerval{{}, to_timeval(left)});
  }
  process_.alarm = wanted != Duration{} ? std::optional(kernel_.now() + wanted) : std::nullopt;
  kernel_.next_deadline_ =
      std::min(kernel_.next_deadline_, process_.alarm.value_or(Duration::max()));
  answer(process_.call == SYS_alarm ? std::chrono::ceil<seconds>(left).count() : 0);
}

// For a program that goes past the vDSO.
void Call::tell_time() {
  kernel_.clock_.advance(microseconds(1));
  const Duration now = kEpoch + kernel_.now();
  const time_t whole = duration_cast<seconds>(now).count();
  if (process_.call == SYS_clock_gettime) tracee_.put(arguments_[1], to_timespec(now));
  if (process_.call == SYS_clock_getres) tracee_.put(arguments_[1], to_timespec(Duration(1)));
  if (process_.call == SYS_gettimeofday) tracee_.put(arguments_[0], to_timeval(now));
  if (process_.call == SYS_time) tracee_.put(arguments_[0], whole);
  answer(process_.call == SYS_time ? whole : 0);
}

}  // namespace walsim::sim::native
