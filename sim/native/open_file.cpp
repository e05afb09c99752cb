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
