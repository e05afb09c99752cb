// The nodes of a real cluster, from the gauges in its trace.
#pragma once

#include "cli/picture/picture.hpp"
#include "cli/picture/values.hpp"

namespace walsim::cli {

std::vector<ServerPicture> real_pictures(const Values& values, const model::Geometry& geometry);

}  // namespace walsim::cli
