// Lets the engine follow what model code asks of the C++ runtime. The program's operator new is
// replaced, and its calls of malloc() and a few others are wrapped at link time.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "sim/base/pinned.hpp"

// Marks a global of the engine that may change while model code runs, as in a signal handler.
#define SIM_UNWATCHED [[gnu::section("sim_unwatched")]]

namespace walsim::sim {

// size_of() and release() are called for as long as there is a HookListing, and the rest only
// within a HookScope. No hook is in force inside another.
class Hooks : Pinned {
 public:
  virtual ~Hooks() = default;

  // The size of a block that allocate() did not take from malloc().
  [[nodiscard]] virtual std::optional<std::size_t> size_of(const void* /*block*/) const {
    return std::nullopt;
  }

  // True if it was such a block, which free() then must not see.
  virtual bool release(void* block) = 0;

  // `site` is the caller's address. Null leaves it to malloc(), and allocated() follows.
  virtual void* allocate(std::size_t /*size*/, const void* /*site*/) { return nullptr; }
  virtual void allocated(void* /*block*/, std::size_t /*size*/) {}

  // A block goes back to free().
  virtual void will_free() {}

  // Around the initialiser of a function's static variable. The first returns the hooks for it.
  virtual Hooks* will_initialize_static() { return nullptr; }
  virtual void initialized_static() {}

  // Before the operand of `throw` is worked out, after that, and at std::current_exception().
  virtual void will_make_exception() {}
  virtual void will_throw() {}
  virtual void will_keep_exception() {}

  // Why hooks cannot be relied on in this program, or null.
  static const char* obstacle();

  // The thread_local variable behind all this.
  static std::span<const std::byte> thread_state();
};

// Tells `hooks` of every block that this thread frees. As a member of theirs, it must be the last.
class HookListing : Pinned {
 public:
  explicit HookListing(Hooks& hooks);
  ~HookListing();

  // These ask all that are listed. The second is false if the block is for free().
  static std::optional<std::size_t> size_of(const void* block);
  static bool release(void* block);

 private:
  Hooks& hooks_;
  HookListing* older_;
};

// Puts `hooks` in force on this thread, or none.
class HookScope : Pinned {
 public:
  explicit HookScope(Hooks* hooks);
  ~HookScope();

 private:
  Hooks* outer_;
};

}  // namespace walsim::sim
