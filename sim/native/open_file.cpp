#include "sim/native/open_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

namespace walsim::sim::native {

Inode inode_at(int folder, const std::string& path) {
  struct stat status {};
  fstatat(folder, path.c_str(), &status, AT_SYMLINK_NOFOLLOW);
  return Inode{status.st_ino};
}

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

OpenFile::~OpenFile() {
  if (copy_) poller_->remove(copy_->number());
}

int OpenFile::copy(const Tracee& holder, int number, const Poller& poller) {
  if (!copy_) {
    const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, holder.pid(), 0)),
                                 "open a process by pidfd_open()");
    copy_.emplace(static_cast<int>(syscall(SYS_pidfd_getfd, process.number(), number, 0)),
                  "copy a process's descriptor by pidfd_getfd()");
    poller_ = &poller;
    poller.add(copy_->number());
  }
  return copy_->number();
}

}  // namespace walsim::sim::native
