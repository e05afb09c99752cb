// Named model functions, and the aids that let the searches merge histories.
//
// A search identifies a process's state by a key: what each call in progress has seen, plus the
// current values of its Private variables. When a call returns, only its result is remembered. So a
// function must pass things to its caller through its result or a Private, never a reference.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/base/hooks.hpp"
#include "sim/process/context.hpp"

namespace walsim::sim {

// Zeroes the stack just beyond the caller's frame.
void wipe_stack();

// Declares that, here, the function's future depends only on `live`, its unchanged arguments and
// Private variables. Every unbounded loop needs one. `label` is unique within the function.
template <class... Values>
void at(std::string_view label, const Values&... live) {
  const Context& context = running("calls sim::at()");
  if (context.host->wipes_stack) wipe_stack();
  if (!context.keeps_keys) return;
  current->frame->seen = mix_bytes(0, label.data(), label.size());
  (remember(live), ...);
}

namespace detail {

// Puts a Frame on the running process's list of calls, for one run().
class FrameScope : Pinned {
 public:
  FrameScope(Context& context, const FunctionBase* function, const Patch* patch)
      : context_(context), frame_{function, context_.frame, 0, patch} {
    context_.frame = &frame_;
  }

  // An exception can carry anything that the frame has seen, so then nothing is forgotten.
  ~FrameScope() {
    context_.frame = frame_.caller;
    if (context_.keeps_keys) {
      frame_.caller->seen = mix(frame_.caller->seen, returned_ ? 0 : frame_.seen + 1);
    }
  }

  template <class Body>
  auto run(const Body& body) {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      returned_ = true;
    } else {
      auto result = body();
      returned_ = true;
      if (context_.keeps_keys) frame_.caller->seen = mix(frame_.caller->seen, result);
      return result;
    }
  }

 private:
  Context& context_;
  Frame frame_;
  bool returned_ = false;
};

}  // namespace detail

// Runs `body` and remembers only its result.
template <class Body>
auto scope(const Body& body) {
  return detail::FrameScope(running("calls sim::scope()"), nullptr, nullptr).run(body);
}

// Code that stands in for a part of the model. A pass says nothing of it unless it ran.
struct Patch {
  using Address = void (*)();

  std::string name;    // such as "the replacement of Increment"
  std::string author;  // patches of one author belong together
  Address body = nullptr;
  std::size_t id = 0;  // in its system
  bool must_run = true;
  std::string_view listed_as{};  // among what was unused, beside the setting that brought it

  const FunctionBase* function = nullptr;  // if it replaces one
  const FunctionBase* caller = nullptr;    // if it applies only inside one
  std::string_view step{};                 // if it leaves out that SIM_STEP of the caller
  bool is_rewrite = false;
  Patch* beneath = nullptr;  // the replacement that was there before
};

// For SIM_STEP.
bool is_left_out(std::string_view step);

// A Function, whatever its signature. It is listed for good, so it must be a global.
class FunctionBase : Pinned {
 public:
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] std::size_t id() const { return id_; }

  // Every function in the program, by id.
  static const std::vector<const FunctionBase*>& all();

 protected:
  FunctionBase(std::string_view name, bool is_inline);
  ~FunctionBase() = default;

  // Both return the replacement to run, or null. The first also counts the call.
  [[nodiscard]] const Patch* enter() const;
  [[nodiscard]] const Patch* enter_beneath() const;

  // What a frame of this function shows as.
  [[nodiscard]] const FunctionBase* shown() const { return is_inline_ ? nullptr : this; }

 private:
  std::string_view name_;
  std::size_t id_;
  bool is_inline_;
};

template <class Signature>
class Function;

// A function that traces and coverage know by name, and that System::replace() can swap.
template <class Result, class... Args>
class Function<Result(Args...)> final : public FunctionBase {
 public:
  using Body = Result (*)(Args...);

  Function(std::string_view name, Body body, bool is_inline = false)
      : FunctionBase(name, is_inline), original_(body) {}

  Result operator()(Args... args) const {
    const Patch* patch = enter();
    return detail::FrameScope(*current, shown(), patch).run([&] {
      return body_of(patch)(std::forward<Args>(args)...);
    });
  }

  // For a replacement: what it has replaced, which may be an earlier replacement.
  Result original(Args... args) const {
    const Patch* patch = enter_beneath();
    return detail::FrameScope(*current, nullptr, patch).run([&] {
      return body_of(patch)(std::forward<Args>(args)...);
    });
  }

 private:
  [[nodiscard]] Body body_of(const Patch* patch) const {
    return patch == nullptr ? original_ : reinterpret_cast<Body>(patch->body);
  }

  Body original_;
};

}  // namespace walsim::sim

// Defines a Function in the shape of a plain one:
//   SIM_FUNCTION(int, twice, int n) { return 2 * n; }
// A header declares it as `extern const sim::Function<int(int n)> twice;`.
#define SIM_FUNCTION(Result, name, ...) SIM_DEFINE_FUNCTION(false, Result, name, __VA_ARGS__)

// The same for a function as small as a macro. Traces, replace_in() and leave_out() take what it
// does for its caller's doing.
#define SIM_INLINE_FUNCTION(Result, name, ...) SIM_DEFINE_FUNCTION(true, Result, name, __VA_ARGS__)

// A Function never changes, so the searches need not compare it at every step.
#define SIM_DEFINE_FUNCTION(is_inline, Result, name, ...)                                   \
  static Result name##_body(__VA_ARGS__);                                                   \
  SIM_UNWATCHED const ::walsim::sim::Function<Result(__VA_ARGS__)> name{#name, name##_body, \
                                                                        is_inline};         \
  static Result name##_body(__VA_ARGS__)

// Names a block of a SIM_FUNCTION, so that System::leave_out() can skip it:
//   SIM_STEP("invalidate the entry") { entry.store({}); }
#define SIM_STEP(name) if (!::walsim::sim::is_left_out(name))
