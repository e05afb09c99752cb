#pragma once

#include <string_view>

namespace walsim::model {

// The commit of PostgreSQL whose source the model follows.
inline constexpr std::string_view kPostgresCommit = "f20c427834 (master, 2026-08-22)";

}  // namespace walsim::model
