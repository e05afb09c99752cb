// Runs Linux processes one step at a time. A step is a system call, or the instruction at a
// breakpoint, and all that follows up to the next. A call that would wait is not begun until it
// would not. Time, randomness, process ids and addresses are the same in every run.
#pragma once

#include <deque>
#include <string_view>

#include "sim/base/random.hpp"
#include "sim/native/core.hpp"
#include "sim/native/process.hpp"
#include "sim/native/virtual_clock.hpp"

namespace walsim::sim::native {

// Of a process to watched memory.
struct Access {
  Address instruction = 0;
  Address caller = 0;  // what the stack would return to, if that is a function without a frame
};

// What is done to a system call. At most one is set.
struct Fault {
  std::optional<Duration> hang{};  // before it begins. Only for a call that would not wait
  int error = 0;                   // in its place
  std::size_t count = 0;           // of the bytes that a pread() or pwrite() gets to move
};

// Hears what happens within steps, while the process stands still. It must outlive the Kernel.
class Listener {
 public:
  virtual void born(Process& /*child*/) {}
  virtual void became_ready(Process& /*process*/) {}
  virtual void ended(Process& /*process*/) {}
  virtual void socket_changed(int /*descriptor*/) {}  // for Kernel::watch_socket()

  // Before it makes a call that the supervisor sees, with `call` and `arguments` set.
  virtual void calling(Process& /*process*/) {}
  virtual void called(Process& /*process*/) {}  // after one that takes a path

  // Before a call that is a step, and again after it has hung.
  virtual Fault fault_in(Process& /*process*/) { return {}; }

  virtual void printed(Process& /*process*/, std::string_view /*text*/) {}
  virtual void reached(Process& /*process*/, Address /*probe*/) {}
  virtual void passed(Process& /*process*/, Address /*noted*/) {}

  // True if `caller` is indeed where a call returns.
  virtual bool accessed(Process& /*process*/, const Access& /*access*/) { return false; }

  // Before it gets a signal that stands for a crash.
  virtual void crashing(Process& /*process*/) {}

 protected:
  ~Listener() = default;
};

// It stays on the thread that made it. Throws InputError for what it cannot run faithfully.
class Kernel : Pinned {
 public:
  explicit Kernel(Listener& listener);

  Process& launch(const Program& program);

  // The process must be ready. If what it waited for has been taken since, it only waits again.
  void step(Process& process);

  void pass_time(Duration time);

  // From outside, between steps of processes. With SIGKILL it has ended when this returns.
  void send_signal(Process& process, int signal);
  void end_hang(Process& process);

  // For one that is at a breakpoint, or at a call that would not wait.
  void hang(Process& process, Duration longest) {
    begin_wait(process, {.deadline = now() + longest, .is_hang = true});
  }

  // After this program has itself read from, written to or closed a socket.
  void notice_io();

  // Has the listener hear of it when something happens on one of this program's own sockets.
  void watch_socket(int descriptor) const { poller_.add(descriptor); }

  // From their next steps on, processes report each access to their anonymous shared memory.
  void watch_shared_memory();

  // Lets go of every process, stopped where it is, for a debugger. Nothing runs afterwards.
  void release();

  [[nodiscard]] Duration now() const { return clock_.now(); }
  [[nodiscard]] const std::vector<Process*>& living() const { return living_; }
  [[nodiscard]] Process* find(pid_t inner_pid) const;
  [[nodiscard]] const Sandbox& sandbox() const { return sandbox_; }

  // Who has the earliest deadline or alarm, and when that is.
  struct Timer {
    Process* owner;
    Duration deadline;
  };
  [[nodiscard]] std::optional<Timer> next_timer() const;

  // Stands for every call, signal and breakpoint so far.
  [[nodiscard]] Hash history() const { return history_; }
  void remember(std::uint64_t event) { history_ = Random(history_ ^ event).next(); }

 private:
  friend class Call;

  // kernel.cpp
  Process& add_process(const Tracee& tracee);
  void begin_program(Process& process);
  void make_call(Process& process, Wake wake);
  void run_on(Process& process);
  Stop await(Process& process);
  bool arrive_at_call(Process& process);
  bool take_signal(Process& process, Stop stop, std::optional<Stop>& next);
  void bury(Process& process, Stop stop);
  void end_vfork(Process& child);
  void randomize(const Tracee& process, Range range);

  // waiting.cpp
  void begin_wait(Process& process, Wait wait);
  Wake look(Process& process);
  [[nodiscard]] bool has_only_running_children(const Process& parent) const;
  void fire_timers();
  void end_wait(Process& process);
  void note_signal(Process& receiver);
  void settle();

  Listener& listener_;
  Sandbox sandbox_;
  Core core_;
  VirtualClock clock_{sandbox_};
  Poller poller_;
  Random entropy_{0};
  std::deque<Process> all_;
  std::vector<Process*> living_;
  std::vector<Process*> may_be_ready_;        // by what has happened in this step
  Duration next_deadline_ = Duration::max();  // none is earlier
  bool has_done_io_ = false;
  std::size_t families_ = 0;
  Hash history_ = 0;
};

}  // namespace walsim::sim::native
