#include "sim/native/client.hpp"

#include <cerrno>

namespace walsim::sim::native {

Client::~Client() {
  is_cancelled_ = true;
  if (!has_ended()) fiber_.resume();
}

void Client::enter(void* self) noexcept {
  Client& client = *static_cast<Client*>(self);
  try {
    if (!client.is_cancelled_) client.body_();
  } catch (...) {
    client.error_ = std::current_exception();
  }
  client.wait_ = {};
}

void Client::step() {
  is_ready = false;
  fiber_.resume();
  if (error_) std::rethrow_exception(error_);
}

void Client::wait(const ClientWait& wait) {
  wait_ = wait;
  fiber_.suspend();
  if (is_cancelled_) throw Cancelled{};
}

bool Client::can_go_on(Duration now) {
  if ((wait_.condition && wait_.condition()) || (wait_.deadline && *wait_.deadline <= now))
    return true;
  int events = 0;
  while (wait_.socket.fd >= 0 && (events = poll(&wait_.socket, 1, 0)) < 0 && errno == EINTR)
    continue;
  return events > 0;
}

}  // namespace walsim::sim::native
