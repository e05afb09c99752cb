// Finding a diff's lines in a build, whose source may be another version than the diff was made
// for.
#pragma once

#include "real/scenario/focus.hpp"
#include "real/server/server_run.hpp"

namespace walsim::real {

// Throws InputError if the build was made from a source that lacks the change.
Focus place_diff(const Diff& diff, const Server& server);

}  // namespace walsim::real
