// The system call at whose entry a process stands. The supervisor either carries it out itself, or
// takes note and lets the kernel.
#pragma once

#include "sim/native/kernel.hpp"

namespace walsim::sim::native {

// It lasts for one look at the call, or one perform(). What must last longer is in the Process.
class Call {
 public:
  // Throws InputError, with the call's name, unless it is supported.
  Call(Kernel& kernel, Process& process);

  // If so, no other process can tell when it happens, and it is not a step.
  [[nodiscard]] static bool is_private(const Process& process);

  // What it would wait for.
  [[nodiscard]] std::optional<Wait> wait() const;

  void perform(Wake wake, const Fault& fault = {});

  // The path, descriptor or process that it is about, in a few words.
  [[nodiscard]] static std::string target(const Kernel& kernel, const Process& process);

  // By write(), pwritev() or one of their kind. Throws BadAddress.
  [[nodiscard]] static std::string bytes_to_write(const Process& process);
  [[nodiscard]] static std::size_t count_to_write(const Process& process);

  // The file that it is about, or the one or two paths, from the writable folder.
  [[nodiscard]] static const OpenFile* file_of(const Process& process);
  [[nodiscard]] static std::vector<std::string> paths_of(const Process& process);
  [[nodiscard]] static int open_flags(const Process& process);  // 0 for any other call

 private:
  enum class Kind : std::uint8_t {
    step,
    no_step,
    on_file,  // a step unless the descriptor in its first argument is private
    on_path,  // a step if the path is in the writable folder
  };

  // How one system call is handled. A call with no rule is refused, unless the filter has dealt
  // with it.
  struct Rule {
    long number;
    Kind kind;
    void (Call::*perform)() = nullptr;  // without one, the kernel just does it
    std::optional<Wait> (Call::*wait)() const = nullptr;
  };

  // Where a call has a path, and the descriptor of the folder that this starts from.
  struct PathArgument {
    std::size_t text;
    std::optional<std::size_t> folder{};
  };

  static const std::initializer_list<Rule> kRules;

  static const Rule* rule_for(long number);
  [[noreturn]] void refuse(std::string_view what) const;

  void answer(std::int64_t result);  // in the kernel's place
  std::int64_t let_kernel();         // and returns what it said
  void interrupt();

  [[nodiscard]] int int_argument(std::size_t which) const {
    return static_cast<int>(arguments_.at(which));
  }
  [[nodiscard]] int descriptor() const { return int_argument(0); }
  [[nodiscard]] const OpenFile* file() const { return process_.file(arguments_[0]); }
  void shorten(std::size_t count);

  // path_calls.cpp
  [[nodiscard]] static std::vector<PathArgument> path_arguments(long call);
  [[nodiscard]] static std::string path_of(const Process& process);
  void open();
  void change_folder();
  void on_path();

  // file_calls.cpp
  void close();
  void duplicate();
  void read();
  void write();
  void stat();
  void socket();
  void connect();
  void accept();
  void make_pair();
  void note_io() { kernel_.has_done_io_ = true; }
  void add_file(std::int64_t number, OpenFile::Kind kind, std::string name, int flags = 0);
  [[nodiscard]] std::optional<int> blocking_stream() const;  // as our own copy of it
  [[nodiscard]] std::optional<Wait> until_readable() const;
  [[nodiscard]] std::optional<Wait> until_writable() const;

  // waiting_calls.cpp
  void epoll_create();
  void epoll_ctl();
  void epoll_wait();
  void poll();
  void sleep();
  void futex();
  void signalfd();
  void set_alarm();
  void tell_time();
  [[nodiscard]] static bool is_private_wake(const Process& process);
  [[nodiscard]] static timespec to_timespec(Duration time);
  [[nodiscard]] std::optional<Wait> until_epoll() const;
  [[nodiscard]] std::optional<Wait> until_poll() const;
  [[nodiscard]] std::optional<Wait> until_select() const;
  [[nodiscard]] std::optional<Wait> until_slept() const;
  [[nodiscard]] std::optional<Wait> until_futex() const;
  [[nodiscard]] std::optional<Duration> after(Address timespec, bool is_absolute = false) const;
  [[nodiscard]] std::optional<Duration> after_milliseconds(std::uint64_t count) const;

  // process_calls.cpp
  void fork();
  void execute();
  void exit() { is_guarded_after_ = false; }
  void wait4();
  void kill();
  void get_random();
  void get_usage();
  void get_system_info();
  [[nodiscard]] std::optional<Wait> until_child() const;

  Kernel& kernel_;
  Process& process_;
  Tracee& tracee_;
  const Arguments& arguments_;
  const Rule* rule_;
  Wake wake_ = Wake::event;
  bool is_finished_ = false;  // the process is at the call's exit
  bool is_guarded_after_ = true;
};

}  // namespace walsim::sim::native
