#pragma once

#include "real/scenario/setup.hpp"

namespace walsim::real {

// The text of postgresql.conf: a small server that starts quickly, and then the user's settings.
std::string configuration(const Setup& setup, int major);

}  // namespace walsim::real
