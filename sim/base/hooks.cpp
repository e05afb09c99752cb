#include "sim/base/hooks.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "sim/base/sanitizers.hpp"

// The linker's --wrap fixes these names. CMakeLists.txt has the list.
extern "C" {
void* __real_malloc(std::size_t size);
void* __real_calloc(std::size_t count, std::size_t size);
void* __real_realloc(void* block, std::size_t size);
void __real_free(void* block);
void* __real___cxa_allocate_exception(std::size_t size);
[[noreturn]] void __real___cxa_throw(void* exception, void* type, void (*destroy)(void*));
int __real___cxa_guard_acquire(std::int64_t* guard);
void __real___cxa_guard_release(std::int64_t* guard);
void __real___cxa_guard_abort(std::int64_t* guard);

// Each is there if some part of the program is instrumented, which writes to memory of its own.
[[gnu::weak]] void __asan_init();
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __gcov_init(void* info);
[[gnu::weak]] void llvm_gcov_init();
[[gnu::weak]] void __llvm_profile_initialize();
}

namespace walsim::sim {
namespace {

struct ThreadHooks {
  HookListing* newest = nullptr;
  Hooks* in_force = nullptr;
  Hooks* around_static = nullptr;
  const void* outermost_static = nullptr;  // its guard
};

constinit thread_local ThreadHooks thread_hooks;

void* allocate_block(std::size_t size, const void* site) {
  Hooks* const hooks = thread_hooks.in_force;
  if (hooks == nullptr) return __real_malloc(size);
  const HookScope none(nullptr);
  if (void* block = hooks->allocate(size, site)) return block;
  void* const block = __real_malloc(size);
  if (block != nullptr) hooks->allocated(block, size);
  return block;
}

void end_static(const void* guard) {
  if (guard != thread_hooks.outermost_static) return;
  thread_hooks.outermost_static = nullptr;
  Hooks* const hooks = std::exchange(thread_hooks.around_static, nullptr);
  thread_hooks.in_force = nullptr;
  hooks->initialized_static();
  thread_hooks.in_force = hooks;
}

}  // namespace

HookListing::HookListing(Hooks& hooks)
    : hooks_(hooks), older_(std::exchange(thread_hooks.newest, this)) {}

HookListing::~HookListing() {
  HookListing** link = &thread_hooks.newest;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
}

std::optional<std::size_t> HookListing::size_of(const void* block) {
  for (const HookListing* each = thread_hooks.newest; each != nullptr; each = each->older_) {
    if (const auto size = each->hooks_.size_of(block)) return size;
  }
  return std::nullopt;
}

bool HookListing::release(void* block) {
  if (thread_hooks.newest == nullptr || block == nullptr) return false;
  Hooks* const in_force = thread_hooks.in_force;
  const HookScope none(nullptr);
  for (const HookListing* each = thread_hooks.newest; each != nullptr; each = each->older_) {
    if (each->hooks_.release(block)) return true;
  }
  if (in_force != nullptr) in_force->will_free();
  return false;
}

std::span<const std::byte> Hooks::thread_state() {
  return std::as_bytes(std::span(&thread_hooks, 1));
}

const char* Hooks::obstacle() {
  if (__asan_init != nullptr || __tsan_init != nullptr) return "the program has a sanitizer";
  if (__gcov_init != nullptr || llvm_gcov_init != nullptr || __llvm_profile_initialize != nullptr) {
    return "the program counts its coverage";
  }
  struct Probe final : Hooks {
    bool release(void* /*block*/) override { return false; }
    void allocated(void* /*block*/, std::size_t /*size*/) override { saw_new = true; }
    void will_free() override { saw_delete = true; }
    volatile bool saw_new = false;
    volatile bool saw_delete = false;
  } probe;
  const HookListing listing(probe);
  const HookScope scope(&probe);
  void* volatile block = ::operator new(1);
  ::operator delete(block);
  return probe.saw_new && probe.saw_delete ? nullptr : "the program has an operator new of its own";
}

[[gnu::noinline]] HookScope::HookScope(Hooks* hooks)
    : outer_(std::exchange(thread_hooks.in_force, hooks)) {}

[[gnu::noinline]] HookScope::~HookScope() { thread_hooks.in_force = outer_; }

extern "C" {

void* __wrap_malloc(std::size_t size) { return allocate_block(size, __builtin_return_address(0)); }

void __wrap_free(void* block) {
  if (!HookListing::release(block)) __real_free(block);
}

void* __wrap_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  if (thread_hooks.in_force == nullptr || __builtin_mul_overflow(count, size, &bytes)) {
    return __real_calloc(count, size);
  }
  void* const block = allocate_block(bytes, __builtin_return_address(0));
  return block != nullptr ? std::memset(block, 0, bytes) : nullptr;
}

void* __wrap_realloc(void* old, std::size_t size) {
  const std::optional<std::size_t> kept = old == nullptr ? 0 : HookListing::size_of(old);
  if (!kept) {
    HookListing::release(old);
    return __real_realloc(old, size);
  }
  void* const block = allocate_block(size, __builtin_return_address(0));
  if (block == nullptr || old == nullptr) return block;
  std::memcpy(block, old, std::min(size, *kept));
  HookListing::release(old);
  return block;
}

char* __wrap_strdup(const char* text) {
  const std::size_t size = std::strlen(text) + 1;
  void* const block = allocate_block(size, __builtin_return_address(0));
  return static_cast<char*>(block != nullptr ? std::memcpy(block, text, size) : nullptr);
}

void* __wrap___cxa_allocate_exception(std::size_t size) {
  if (thread_hooks.in_force != nullptr) thread_hooks.in_force->will_make_exception();
  return __real___cxa_allocate_exception(size);
}

[[noreturn]] void __wrap___cxa_throw(void* exception, void* type, void (*destroy)(void*)) {
  if (thread_hooks.in_force != nullptr) thread_hooks.in_force->will_throw();
  __real___cxa_throw(exception, type, destroy);
}

int __wrap___cxa_guard_acquire(std::int64_t* guard) {
  Hooks* const hooks = thread_hooks.in_force;
  if (hooks == nullptr || thread_hooks.outermost_static != nullptr) {
    return __real___cxa_guard_acquire(guard);
  }
  thread_hooks.in_force = nullptr;
  thread_hooks.in_force = hooks->will_initialize_static();
  thread_hooks.around_static = hooks;
  thread_hooks.outermost_static = guard;
  const int is_first = __real___cxa_guard_acquire(guard);
  if (is_first == 0) end_static(guard);
  return is_first;
}

void __wrap___cxa_guard_release(std::int64_t* guard) {
  __real___cxa_guard_release(guard);
  end_static(guard);
}

void __wrap___cxa_guard_abort(std::int64_t* guard) {
  __real___cxa_guard_abort(guard);
  end_static(guard);
}

}  // extern "C"

std::exception_ptr real_current_exception() noexcept asm("__real__ZSt17current_exceptionv");
std::exception_ptr wrap_current_exception() noexcept asm("__wrap__ZSt17current_exceptionv");

std::exception_ptr wrap_current_exception() noexcept {
  if (thread_hooks.in_force != nullptr) thread_hooks.in_force->will_keep_exception();
  return real_current_exception();
}

}  // namespace walsim::sim

// The sanitizers have their own. These are weak, so that a program can too.
#if !defined(SIM_ASAN) && !defined(SIM_TSAN)

[[gnu::weak]] void* operator new(std::size_t size) {
  for (;;) {
    if (void* block = walsim::sim::allocate_block(size, __builtin_return_address(0))) return block;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc();
    handler();
  }
}

[[gnu::weak]] void operator delete(void* block) noexcept { walsim::sim::__wrap_free(block); }

[[gnu::weak]] void operator delete(void* block, std::size_t /*size*/) noexcept {
  ::operator delete(block);
}

// The block's own address is kept just ahead of the part that is aligned.
[[gnu::weak]] void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto step = static_cast<std::size_t>(alignment);
  std::size_t room = size + step;
  void* const block = ::operator new(room + sizeof(void*));
  void* aligned = static_cast<void**>(block) + 1;
  std::align(step, size, aligned, room);
  static_cast<void**>(aligned)[-1] = block;
  return aligned;
}

[[gnu::weak]] void operator delete(void* aligned, std::align_val_t /*alignment*/) noexcept {
  if (aligned != nullptr) ::operator delete(static_cast<void**>(aligned)[-1]);
}

#endif
