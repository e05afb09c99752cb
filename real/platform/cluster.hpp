// The small data directory that every run starts from.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// By initdb under the scheduler, so that it is the same every time. Throws InputError.
sim::native::FolderImage make_cluster(const Server& server, const model::Geometry& geometry);

// Stands for all that goes into it besides the geometry.
sim::Hash cluster_inputs(const Server& server);

}  // namespace walsim::real
