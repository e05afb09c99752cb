#include "sim/base/file_descriptor.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "sim/base/errors.hpp"

namespace walsim::sim {

void system_failure(std::string_view purpose) {
  throw InputError(fmt::format("cannot {}: {}", purpose, std::generic_category().message(errno)));
}

std::string FileDescriptor::contents() const {
  std::string all;
  for (std::array<char, 16384> part{};;) {
    const ssize_t count = pread(number_, part.data(), part.size(), static_cast<off_t>(all.size()));
    if (count < 0) system_failure("read a file");
    if (count == 0) return all;
    all.append(part.data(), static_cast<std::size_t>(count));
  }
}

void FileDescriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(number_, bytes.data(), bytes.size());
    if (count < 0) system_failure("write a file");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace walsim::sim
