// Ctrl-C, SIGTERM, and the ends that leave no time to unwind.
#pragma once

#include <atomic>
#include <string>

#include "sim/base/pinned.hpp"

namespace walsim::cli {

// From now on, the first SIGINT or SIGTERM sets interrupted(), and a second one ends the program.
// Unless `resumes_calls`, they also break a read off.
void catch_interrupts(bool resumes_calls = true);

const std::atomic<bool>& interrupted();

// Takes a Ctrl-C back, so that the next is a first one again. False after SIGTERM, which stands.
bool forget_interrupt();

// From now on, memory that is refused where nothing may be thrown ends the program as incomplete.
void catch_lack_of_memory();

// From now on, a process that crashes or takes no more steps ends the program with a message.
void catch_fatal_errors();

// Removes a half-written file if the program ends at once. One at a time; `path` must outlive it.
class RemovedAtSuddenEnd : sim::Pinned {
 public:
  explicit RemovedAtSuddenEnd(const std::string& path);
  ~RemovedAtSuddenEnd();
};

}  // namespace walsim::cli
