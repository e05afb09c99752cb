// Where the threads of a search by sets meet. Only the first may run the model's code, so it serves
// the others between two of its own operations.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include "sim/base/function_ref.hpp"
#include "sim/base/pinned.hpp"

namespace walsim::sim {

// The first thread is the one that constructs it.
class Desk : Pinned {
 public:
  // Guards the numbers of locals.
  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(books_); }

  [[nodiscard]] bool is_first() const { return std::this_thread::get_id() == first_; }

  // Has the first thread do `errand`, and throws what that throws. Any other must not hold the
  // lock.
  void ask(FunctionRef<void()> errand);

  // Any thread may call this, and the first must do so often.
  void serve() {
    if (request_.load(std::memory_order_relaxed) != nullptr) serve_request();
  }

  // Calls `work` with each number below `threads`, side by side. All must return soon once one
  // has, which is_closing() tells them.
  void share(std::size_t threads, FunctionRef<void(std::size_t)> work);
  [[nodiscard]] bool is_shared() const { return working_ != 0; }
  [[nodiscard]] bool is_closing() const { return is_closing_; }

  // For a thread that waits for another.
  void idle() {
    serve();
    std::this_thread::yield();
  }

 private:
  struct Request {
    FunctionRef<void()> errand;
    std::exception_ptr error{};
    std::atomic<bool> is_done = false;
  };

  void serve_request();

  std::thread::id first_ = std::this_thread::get_id();
  alignas(64) std::atomic<Request*> request_ = nullptr;
  std::atomic<bool> is_closing_ = false;
  std::atomic<std::size_t> working_ = 0;
  alignas(64) std::mutex books_;
  std::mutex asking_;
};

}  // namespace walsim::sim
