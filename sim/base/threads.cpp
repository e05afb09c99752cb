#include "sim/base/threads.hpp"

#include <sys/mman.h>

#include <future>
#include <system_error>
#include <vector>

namespace walsim::sim {
namespace {

// A thread takes address space for its stack and its heap. If it gets only the stack, the C library
// may abort for lack of a few bytes.
bool has_room_for_thread() {
  constexpr std::size_t kAmpleBytes = std::size_t{192} << 20U;
  void* const space = mmap(nullptr, kAmpleBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return space != MAP_FAILED && munmap(space, kAmpleBytes) == 0;
}

}  // namespace

void in_parallel(std::size_t count, FunctionRef<void(std::size_t)> work) {
  std::vector<std::future<void>> others;
  others.reserve(count);
  for (std::size_t number = 1; number < count; ++number) {
    const std::launch how = has_room_for_thread() ? std::launch::async : std::launch::deferred;
    try {
      others.push_back(std::async(how, work, number));
    } catch (const std::system_error&) {
      others.push_back(std::async(std::launch::deferred, work, number));
    }
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace walsim::sim
