// System calls on files, pipes and sockets.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "sim/native/call.hpp"

namespace walsim::sim::native {

void Call::add_file(std::int64_t number, OpenFile::Kind kind, std::string name, int flags) {
  if (number < 0) return;
  process_.files[static_cast<int>(number)] =
      std::make_shared<OpenFile>(kind, std::move(name), flags);
}

void Call::close() {
  if (file() != nullptr && file()->kind == OpenFile::Kind::stream) note_io();
  process_.files.erase(descriptor());
}

void Call::duplicate() {
  if (process_.call == SYS_fcntl && int_argument(1) != F_DUPFD &&
      int_argument(1) != F_DUPFD_CLOEXEC) {
    refuse("with the command " + std::to_string(int_argument(1)));
  }
  const std::int64_t copy = let_kernel();
  if (copy >= 0) process_.files[static_cast<int>(copy)] = process_.files.at(descriptor());
  note_io();
}

std::optional<int> Call::blocking_stream() const {
  if (file() == nullptr || file()->kind != OpenFile::Kind::stream) return std::nullopt;
  const bool has_flags = process_.call == SYS_sendto || process_.call == SYS_recvfrom;
  if (has_flags && (arguments_[3] & MSG_DONTWAIT) != 0) return std::nullopt;
  if (has_flags && (arguments_[3] & MSG_WAITALL) != 0) refuse("with MSG_WAITALL");
  const int copy = process_.files.at(descriptor())->copy(tracee_, descriptor(), kernel_.poller_);
  return (fcntl(copy, F_GETFL) & O_NONBLOCK) == 0 ? std::optional(copy) : std::nullopt;
}

std::optional<Wait> Call::until_readable() const {
  return blocking_stream() ? std::optional(Wait{{{descriptor(), POLLIN, 0}}}) : std::nullopt;
}

std::optional<Wait> Call::until_writable() const {
  return blocking_stream() ? std::optional(Wait{{{descriptor(), POLLOUT, 0}}}) : std::nullopt;
}

void Call::read() {
  if (file() == nullptr) return;
  if (file()->kind == OpenFile::Kind::stream) note_io();
  if (file()->kind != OpenFile::Kind::randomness) return;
  kernel_.randomize(tracee_, {arguments_[1], arguments_[2]});
  answer(static_cast<std::int64_t>(arguments_[2]));
}

std::string Call::bytes_to_write(const Process& process) {
  const Address place = process.arguments[1];
  const std::size_t count = process.arguments[2];
  if (process.call != SYS_writev && process.call != SYS_pwritev)
    return process.tracee.bytes(place, count);
  std::string bytes;
  for (std::size_t i = 0; i < count; ++i) {
    const auto part = process.tracee.get<iovec>(place + i * sizeof(iovec));
    bytes += process.tracee.bytes(reinterpret_cast<Address>(part.iov_base), part.iov_len);
  }
  return bytes;
}

std::size_t Call::count_to_write(const Process& process) {
  const bool has_parts = process.call == SYS_writev || process.call == SYS_pwritev;
  return has_parts ? bytes_to_write(process).size() : process.arguments[2];
}

void Call::write() {
  if (file() != nullptr && file()->kind == OpenFile::Kind::output) {
    const std::string text = bytes_to_write(process_);
    kernel_.remember(mix_bytes(0, text.data(), text.size()));
    kernel_.listener_.printed(process_, text);
    return answer(std::ssize(text));
  }
  if (file() != nullptr && file()->kind == OpenFile::Kind::stream) note_io();
  if (!process_.wait) return;
  // There is room, but perhaps not for all of it. A short write is the caller's to go on with.
  const int copy = process_.wait->copies.front().fd;
  const int flags = fcntl(copy, F_GETFL);
  fcntl(copy, F_SETFL, flags | O_NONBLOCK);
  let_kernel();
  fcntl(copy, F_SETFL, flags);
}

void Call::stat() {
  if (let_kernel() != 0) return;
  const Address place = arguments_[process_.call == SYS_newfstatat ? 2 : 1];
  auto status = tracee_.get<struct stat>(place);
  status.st_atim = status.st_mtim = status.st_ctim = to_timespec(kEpoch);
  // The kernel numbers the filesystems that have no device in the order in which they came.
  struct stat home {};
  fstat(kernel_.sandbox_.home(), &home);
  if (status.st_dev == home.st_dev) status.st_dev = 0;
  tracee_.put(place, status);
}

void Call::socket() {
  if (int_argument(0) != AF_UNIX) return answer(-EAFNOSUPPORT);
  add_file(let_kernel(), OpenFile::Kind::stream, "socket");
}

// Only to each other.
void Call::connect() {
  const std::string path = tracee_.text(arguments_[1] + offsetof(sockaddr_un, sun_path));
  if (!path.starts_with(std::string(kHome) + "/") || path.find("..") != std::string::npos) {
    return answer(-ENOENT);
  }
  note_io();
}

void Call::accept() {
  add_file(let_kernel(), OpenFile::Kind::stream, "socket");
  note_io();
}

void Call::make_pair() {
  if (let_kernel() != 0) return;
  const bool of_sockets = process_.call == SYS_socketpair;
  for (const int end : tracee_.get<std::array<int, 2>>(arguments_[of_sockets ? 3 : 0])) {
    add_file(end, OpenFile::Kind::stream, of_sockets ? "socket" : "pipe");
  }
}

}  // namespace walsim::sim::native
