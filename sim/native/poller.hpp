#pragma once

#include <vector>

#include "sim/base/file_descriptor.hpp"

namespace walsim::sim::native {

// Tells which files may have become ready, without a look at all of them. It owns none of them.
class Poller : Pinned {
 public:
  Poller();

  void add(int descriptor) const;
  void remove(int descriptor) const;

  // Our descriptors on which something has happened since the last call.
  [[nodiscard]] const std::vector<int>& changed();

 private:
  FileDescriptor epoll_;
  std::vector<int> changed_;
};

}  // namespace walsim::sim::native
