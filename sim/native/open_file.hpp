// What processes' descriptors refer to. The kernel keeps the real thing; this is what the
// supervisor must know of it to tell whether a call would wait.
#pragma once

#include <sys/epoll.h>
#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "sim/base/file_descriptor.hpp"
#include "sim/native/poller.hpp"
#include "sim/native/tracee.hpp"

namespace walsim::sim::native {

// 0 stands for no file.
enum class Inode : ino_t {};

// A link is not followed.
Inode inode_at(int folder, const std::string& path);

// Shared by all the descriptors that dup() and fork() have made of one.
class OpenFile : Pinned {
 public:
  enum class Kind : std::uint8_t {
    own_file,      // in the writable folder
    foreign_file,  // outside it, and so never changed
    stream,        // a socket or a pipe
    output,        // what goes here is handed to the supervisor
    randomness,
    signals,
    epoll,
  };

  // What epoll_ctl() has asked for. It lapses when the file is closed everywhere.
  struct Interest {
    epoll_event event;
    std::weak_ptr<OpenFile> file;
  };

  OpenFile(Kind its_kind, std::string its_name, int its_flags = 0)
      : kind(its_kind), name(std::move(its_name)), flags(its_flags) {}
  ~OpenFile();

  // Our own descriptor for what `holder` has as `number`. It is closed with the last of theirs, or
  // a peer would never see the end. `poller` must outlive this file.
  int copy(const Tracee& holder, int number, const Poller& poller);

  const Kind kind;
  const std::string name;  // a file's path as it was opened
  const int flags;

  // Of an own file, when it was opened. The path is from the writable folder.
  std::string path;
  Inode inode{};

  Signals signals = 0;                // that a signalfd reads
  std::map<int, Interest> interests;  // of an epoll, by descriptor

 private:
  std::optional<FileDescriptor> copy_;
  const Poller* poller_ = nullptr;
};

using OpenFiles = std::map<int, std::shared_ptr<OpenFile>>;

}  // namespace walsim::sim::native
