#include "sim/process/fiber.hpp"

#include <cxxabi.h>

#include <array>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <vector>

#include "sim/process/fatal.hpp"
#include "sim/process/function.hpp"

#if defined(SIM_ASAN)
#include <sanitizer/asan_interface.h>
#elif defined(SIM_TSAN)
#include <sanitizer/tsan_interface.h>
#endif

namespace walsim::sim {
namespace {

namespace context = boost::context;

// Mapping a stack costs far more than a short run of a process, so stacks are used again.
class StackPool : Pinned {
 public:
  ~StackPool() {
    for (context::stack_context& stack : free_) mapper_.deallocate(stack);
  }

  context::stack_context take() {
    if (free_.empty()) return mapper_.allocate();
    const context::stack_context stack = free_.back();
    free_.pop_back();
    return stack;
  }

  void give_back(const context::stack_context& stack) { free_.push_back(stack); }

 private:
  context::protected_fixedsize_stack mapper_{Fiber::kStackSize};
  std::vector<context::stack_context> free_;
  FatalWatch watch_;  // here, since a thread has a pool just when it runs processes
};

thread_local const std::unique_ptr<StackPool> stacks = std::make_unique<StackPool>();

// The Fiber, not Boost, decides when its stack is free.
struct BorrowedStack {
  context::stack_context stack;
  [[nodiscard]] context::stack_context allocate() const { return stack; }
  static void deallocate(context::stack_context& /*stack*/) {}
};

// Stacks that all start at the same offset in a page would compete for the same cache sets.
context::stack_context staggered(context::stack_context stack) {
  const std::size_t shift = (reinterpret_cast<std::uintptr_t>(stack.sp) >> 12U) % 61 * 256;
  stack.sp = static_cast<char*>(stack.sp) - shift;
  stack.size -= shift;
  return stack;
}

}  // namespace

void Fiber::prepare_thread() { stacks->give_back(stacks->take()); }

Fiber::Fiber(void (*entry)(void*) noexcept, void* argument)
    : stack_(stacks->take()),
      threads_exceptions_(reinterpret_cast<Exceptions*>(abi::__cxa_get_globals())) {
#if defined(SIM_ASAN)
  inner_ = {static_cast<char*>(stack_.sp) - stack_.size, stack_.size};
  ASAN_UNPOISON_MEMORY_REGION(inner_.stack, inner_.size);
#elif defined(SIM_TSAN)
  inner_.state = __tsan_create_fiber(0);
  // Boost steps into the new stack at once, by a call that never returns. Left unannounced, such
  // calls would pile up in the sanitizer's record of this thread.
  before_entering();
#endif
  inside_ = context::fiber(std::allocator_arg, BorrowedStack{staggered(stack_)},
                           [this, entry, argument](context::fiber&& outside) {
                             outside_ = std::move(outside);
                             after_entering();
                             entry(argument);
                             before_leaving(true);
                             return std::move(outside_);
                           });
#if defined(SIM_TSAN)
  after_leaving();
#endif
}

Fiber::~Fiber() {
#if defined(SIM_TSAN)
  __tsan_destroy_fiber(inner_.state);
#endif
  stacks->give_back(stack_);
}

std::span<std::byte> Fiber::live_stack() const {
  // A suspended Boost fiber is nothing but its stack pointer.
  std::byte* lowest = nullptr;
  static_assert(sizeof(inside_) == sizeof(lowest));
  std::memcpy(&lowest, static_cast<const void*>(&inside_), sizeof(lowest));
  return {lowest, static_cast<std::byte*>(staggered(stack_).sp)};
}

bool Fiber::is_past_stack(const void* address) const {
  const auto end = reinterpret_cast<std::uintptr_t>(stack_.sp) - kStackSize;
  return end - reinterpret_cast<std::uintptr_t>(address) <= kStackSize;
}

[[gnu::noinline]] void wipe_stack() {
  std::array<std::byte, 2048> beyond;
  explicit_bzero(beyond.data(), beyond.size());
}

#if defined(SIM_ASAN)

void Fiber::before_entering() {
  __sanitizer_start_switch_fiber(&outer_.state, inner_.stack, inner_.size);
}
void Fiber::after_entering() {
  __sanitizer_finish_switch_fiber(inner_.state, &outer_.stack, &outer_.size);
}
void Fiber::before_leaving(bool for_good) {
  __sanitizer_start_switch_fiber(for_good ? nullptr : &inner_.state, outer_.stack, outer_.size);
}
void Fiber::after_leaving() { __sanitizer_finish_switch_fiber(outer_.state, nullptr, nullptr); }

#elif defined(SIM_TSAN)

// Under no_sanitize, Clang would still record the call and its return.
#if defined(__clang__)
#define SIM_UNCOUNTED __attribute__((disable_sanitizer_instrumentation))
#else
#define SIM_UNCOUNTED __attribute__((no_sanitize("thread")))
#endif

// The thread sanitizer counts calls and returns per fiber, so both switches are announced from
// outside, where they pair up.
SIM_UNCOUNTED void Fiber::before_entering() {
  outer_.state = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(inner_.state, 0);
}
void Fiber::after_entering() {}
void Fiber::before_leaving(bool /*for_good*/) {}
SIM_UNCOUNTED void Fiber::after_leaving() { __tsan_switch_to_fiber(outer_.state, 0); }

#endif

}  // namespace walsim::sim
