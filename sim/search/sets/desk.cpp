#include "sim/search/sets/desk.hpp"

#include <utility>
#include <vector>

#include "sim/base/threads.hpp"

namespace walsim::sim {

void Desk::ask(FunctionRef<void()> errand) {
  if (is_first()) return errand();
  const std::scoped_lock one_at_a_time(asking_);
  Request request{errand};
  request_ = &request;
  while (!request.is_done) std::this_thread::yield();
  if (request.error) std::rethrow_exception(request.error);
}

void Desk::serve_request() {
  if (!is_first()) return;
  Request& request = *request_.exchange(nullptr);
  try {
    request.errand();
  } catch (...) {
    request.error = std::current_exception();
  }
  request.is_done = true;
}

void Desk::share(std::size_t threads, FunctionRef<void(std::size_t)> work) {
  is_closing_ = false;
  std::vector<std::exception_ptr> errors(threads);
  in_parallel(threads, [&](std::size_t number) {
    ++working_;
    try {
      if (!is_closing_) work(number);
    } catch (...) {
      errors[number] = std::current_exception();
    }
    is_closing_ = true;
    --working_;
    while (number == 0 && working_ != 0) idle();
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace walsim::sim
