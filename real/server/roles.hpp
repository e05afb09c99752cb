// What ServerRun::role_of() says of a process. A backend has the role that its client gave it, and
// any other child of a postmaster has its title, such as "walwriter".
#pragma once

#include <string_view>

namespace walsim::real {

inline constexpr std::string_view kPhysicalRole = "physical walsender";
inline constexpr std::string_view kLogicalRole = "logical walsender";
inline constexpr std::string_view kStandbysSenderRole = "standby's walsender";

// It follows the name of the setting that has the script, as in "pgbench session".
inline constexpr std::string_view kScriptRoleSuffix = " session";

}  // namespace walsim::real
