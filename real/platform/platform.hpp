// A build of PostgreSQL, ready to run under the scheduler.
#pragma once

#include <functional>

#include "real/diff/diff.hpp"
#include "real/host/installation.hpp"
#include "sim/config/platform.hpp"

namespace walsim::real {

inline constexpr int kOldestMajorToSchedule = 15;

// `announce` is told of slow work that is done once for a build, on whichever thread first needs
// it. Runs aim at the lines of `diff`, which may be empty. Throws an InputError that says what is
// missing if this machine will not do.
std::shared_ptr<const sim::Platform> open_platform(Installation installation,
                                                   std::function<void(const std::string&)> announce,
                                                   const Diff& diff);

}  // namespace walsim::real
