// Code of this program that takes turns with the processes, such as a server's client.
#pragma once

#include <poll.h>

#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "sim/base/function_ref.hpp"
#include "sim/process/fiber.hpp"
#include "sim/run/schedule.hpp"

namespace walsim::sim::native {

// Any one of these ends the wait.
struct ClientWait {
  std::string_view operation;  // what it then does, for traces
  pollfd socket{-1, 0, 0};
  FunctionRef<bool()> condition{};  // which only clients and judges change
  std::optional<Duration> deadline{};
  bool for_rest = false;  // until nothing but a timer could make anyone go on
};

// It runs on a fiber. Destroying it unwinds the body by an exception from wait(), which the body
// must let pass.
class Client : Pinned {
 public:
  explicit Client(std::function<void()> body) : body_(std::move(body)) {}
  ~Client();

  // Runs it up to its next wait. Throws what it throws.
  void step();

  // From within.
  void wait(const ClientWait& wait);

  [[nodiscard]] bool has_ended() const { return fiber_.finished(); }
  [[nodiscard]] const ClientWait& waits_for() const { return wait_; }
  [[nodiscard]] bool can_go_on(Duration now);

  bool is_ready = true;

 private:
  struct Cancelled {};

  static void enter(void* self) noexcept;

  std::function<void()> body_;
  ClientWait wait_{"begin"};
  std::exception_ptr error_;
  bool is_cancelled_ = false;
  Fiber fiber_{enter, this};
};

}  // namespace walsim::sim::native
