#include "sim/base/threads.hpp"

#include <future>
#include <system_error>
#include <vector>

namespace walsim::sim {

void in_parallel(std::size_t count, FunctionRef<void(std::size_t)> work) {
  std::vector<std::future<void>> others;
  others.reserve(count);
  for (std::size_t number = 1; number < count; ++number) {
    try {
      others.push_back(std::async(std::launch::async, work, number));
    } catch (const std::system_error&) {
      others.push_back(std::async(std::launch::deferred, work, number));
    }
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace walsim::sim
