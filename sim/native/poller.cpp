#include "sim/native/poller.hpp"

#include <sys/epoll.h>

#include <array>
#include <cerrno>

namespace walsim::sim::native {

Poller::Poller() : epoll_(epoll_create1(EPOLL_CLOEXEC), "make an epoll instance") {}

void Poller::add(int descriptor) const {
  epoll_event event{EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, {.fd = descriptor}};
  if (epoll_ctl(epoll_.number(), EPOLL_CTL_ADD, descriptor, &event) < 0 && errno != EEXIST) {
    system_failure("watch a descriptor");
  }
}

void Poller::remove(int descriptor) const {
  epoll_ctl(epoll_.number(), EPOLL_CTL_DEL, descriptor, nullptr);
}

const std::vector<int>& Poller::changed() {
  constexpr int kAtOnce = 64;
  changed_.clear();
  for (int count = kAtOnce; count == kAtOnce;) {
    std::array<epoll_event, kAtOnce> events;
    count = epoll_wait(epoll_.number(), events.data(), kAtOnce, 0);
    for (int i = 0; i < count; ++i)
      changed_.push_back(events.at(static_cast<std::size_t>(i)).data.fd);
  }
  return changed_;
}

}  // namespace walsim::sim::native
