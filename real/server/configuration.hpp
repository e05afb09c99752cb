#pragma once

#include "real/scenario/setup.hpp"
#include "real/server/node.hpp"

namespace walsim::real {

// The text of postgresql.conf: a small server that starts quickly, and then the user's settings.
std::string configuration(const Setup& setup, int major, const Node& node);

sim::native::DiskRules disk_rules(const Setup& setup);

}  // namespace walsim::real
