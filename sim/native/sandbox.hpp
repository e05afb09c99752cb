// Namespaces in which programs run: their own process ids and IPC, one writable folder in memory,
// and the rest of the filesystem read-only. All of it goes with this object, or with this program.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/file_descriptor.hpp"
#include "sim/native/tracee.hpp"

namespace walsim::sim::native {

// The writable folder, in which every program starts. Every Linux has this place to mount it on.
inline constexpr std::string_view kHome = "/dev/shm";

struct Program {
  std::vector<std::string> words;  // the first is its path
  std::vector<std::string> environment{};
  std::string input = "/dev/null";
};

// It stays on the thread that made it.
class Sandbox : Pinned {
 public:
  // Throws an InputError that says what the kernel or the container lacks.
  Sandbox();

  // Returns the program stopped in its exec. Its output goes to /dev/null. Throws InputError.
  Tracee launch(const Program& program);

  // Takes note of a process that one of ours has made, and of one that has been waited for.
  void adopt(pid_t pid) { processes_.members.push_back(pid); }
  void forget(pid_t pid) { std::erase(processes_.members, pid); }

  // For when a debugger may hold one of the processes: the end does not wait for them.
  void wait_for_nobody() { processes_.is_awaited = false; }

  // The writable folder, for this program.
  [[nodiscard]] int home() const { return home_->number(); }
  [[nodiscard]] std::string path_to_home() const;

  struct Mailbox;

 private:
  // All that are in the namespaces. Its destructor kills them.
  struct Processes : Pinned {
    ~Processes();

    pid_t init = 0;
    std::vector<pid_t> members;
    bool is_awaited = true;
  };

  // Runs a process of our own code until it meets `event` or a trap, or fails.
  void run_until(const Tracee& process, int event, const std::string& purpose);

  std::unique_ptr<Mailbox, void (*)(Mailbox*)> mailbox_;
  Processes processes_;
  std::optional<FileDescriptor> home_;
};

}  // namespace walsim::sim::native
