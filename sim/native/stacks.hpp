// The calls that a stopped process has in progress, in such words as its files allow.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/native/debug_info.hpp"

namespace walsim::sim::native {

// For processes whose registers are loaded. Both lists have the innermost call first.
class Stacks : Pinned {
 public:
  Stacks();
  ~Stacks();

  // An address within each call. It may end at a library that was loaded since the first look.
  std::vector<Address> addresses(const Tracee& process);

  // With inlined functions, and without those of the C library.
  std::vector<Frame> frames(const Tracee& process);

  // Before its id can be used again.
  void forget(const Tracee& process);

 private:
  class Session;

  Session& session_for(const Tracee& process);

  std::map<pid_t, std::unique_ptr<Session>> sessions_;
  std::map<std::pair<std::string, Address>, std::vector<Frame>> known_;  // by file and offset
};

}  // namespace walsim::sim::native
