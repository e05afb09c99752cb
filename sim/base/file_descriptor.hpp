#pragma once

#include <unistd.h>

#include <string>
#include <string_view>

#include "sim/base/pinned.hpp"

namespace walsim::sim {

// Throws an InputError of the form "cannot PURPOSE: ", with errno's text.
[[noreturn]] void system_failure(std::string_view purpose);

// Owns an open file, and closes it. Any failure is a system_failure().
class FileDescriptor : Pinned {
 public:
  // A negative `number` is a system_failure().
  FileDescriptor(int number, std::string_view purpose) : number_(number) {
    if (number < 0) system_failure(purpose);
  }
  ~FileDescriptor() { close(number_); }

  [[nodiscard]] int number() const { return number_; }

  // Of a regular file, from its start.
  [[nodiscard]] std::string contents() const;
  void write_all(std::string_view bytes) const;

 private:
  int number_;
};

}  // namespace walsim::sim
