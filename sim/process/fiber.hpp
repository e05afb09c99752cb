#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "sim/base/pinned.hpp"
#include "sim/base/sanitizers.hpp"

namespace walsim::sim {

// A Boost.Context fiber on a pooled stack, whose switches the sanitizers are told about. It stays
// on one thread, and must have finished or been abandoned before it is destroyed.
class Fiber : Pinned {
 public:
  static constexpr std::size_t kStackSize = std::size_t{256} * 1024;
  static constexpr std::size_t kUsableStack = kStackSize - std::size_t{16} * 1024;  // at least

  // After this, starting a fiber changes no thread_local variable.
  static void prepare_thread();

  Fiber(void (*entry)(void*) noexcept, void* argument);
  ~Fiber();

  [[nodiscard]] bool finished() const { return !inside_; }

  void resume() {
    std::swap(exceptions_, *threads_exceptions_);
    before_entering();
    inside_ = std::move(inside_).resume();
    after_leaving();
    std::swap(exceptions_, *threads_exceptions_);
  }

  void suspend() {
    before_leaving(false);
    outside_ = std::move(outside_).resume();
    after_entering();
  }

  // The rest are for a fiber that is suspended.

  // Gives up its stack without running any destructor.
  void abandon() { std::construct_at(&inside_); }

  // The part of the stack that is in use, which includes the saved registers.
  [[nodiscard]] std::span<std::byte> live_stack() const;

  // Whether it is in a catch block, or in a destructor that an exception has called.
  [[nodiscard]] bool has_exception() const {
    return exceptions_.caught != nullptr || exceptions_.uncaught != 0;
  }

  // Whether an access to `address` means that the stack has overflowed.
  [[nodiscard]] bool is_past_stack(const void* address) const;

 private:
  // What the C++ ABI keeps for each thread, and so each fiber needs of its own.
  struct Exceptions {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

#if defined(SIM_ASAN) || defined(SIM_TSAN)
  void before_entering();
  void after_entering();
  void before_leaving(bool for_good);
  void after_leaving();

  struct Side {
    const void* stack = nullptr;
    std::size_t size = 0;
    void* state = nullptr;
  };
  Side inner_;
  Side outer_;
#else
  static void before_entering() {}
  static void after_entering() {}
  static void before_leaving(bool /*for_good*/) {}
  static void after_leaving() {}
#endif

  boost::context::stack_context stack_;
  boost::context::fiber inside_;
  boost::context::fiber outside_;
  Exceptions exceptions_;
  Exceptions* threads_exceptions_;
};

}  // namespace walsim::sim
