// Finding the instructions of a build that touch shared memory.
#pragma once

#include "real/server/server_run.hpp"
#include "sim/native/sites.hpp"

namespace walsim::real {

// By one slow run that does a little of everything. The cluster has the default segments.
sim::native::SharedSites learn_sites(const Server& server, const sim::native::FolderImage& cluster);

// Stands for that run's workload.
sim::Hash learning_inputs();

}  // namespace walsim::real
