// Which instructions of a program touch shared memory: the places worth a breakpoint.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "sim/base/random.hpp"
#include "sim/native/kernel.hpp"

namespace walsim::sim::native {

// A kind of process is any name that the caller gives, such as a server process's role.
class SharedSites {
 public:
  // For Listener::accessed(). An access in a library counts as one at the call.
  bool learn(const std::string& kind, const Process& process, const Executable& code,
             const Access& access);

  // For Machine::set_breakpoints(). Every kind of process gets as many, so that the few places of
  // one that does little are not lost among those of the rest.
  [[nodiscard]] std::vector<std::string> draw(std::size_t count, const Executable& code,
                                              Random& random) const;

  [[nodiscard]] std::vector<Site> within(std::string_view function, const Executable& code) const;

  std::map<std::string, std::set<Site>> by_kind;
};

}  // namespace walsim::sim::native
