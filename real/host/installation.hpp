// Finding PostgreSQL and the tools that go with it. Each throws an InputError that says what to
// install.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "real/host/child.hpp"

namespace walsim::real {

// A build of PostgreSQL, as its pg_config describes it.
struct Installation {
  [[nodiscard]] std::string program(std::string_view name) const;
  [[nodiscard]] Path sharedir() const;

  std::string version;  // such as "PostgreSQL 18.6"
  int major = 0;
  Path bindir;
  Path includedir;
  Path includedir_server;
  Path pg_config;
};

inline constexpr int kFirstMajorThatReadsBuffers = 17;

// By the given pg_config, or else the first on the PATH that is new enough.
Installation find_postgres(const std::optional<std::string>& pg_config,
                           int oldest_major = kFirstMajorThatReadsBuffers);

Path find_compiler();  // $CC, or the first of cc, gcc and clang

}  // namespace walsim::real
