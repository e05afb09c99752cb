// What is kept for a build between commands, below $XDG_CACHE_HOME or else ~/.cache. All of it can
// be made again, with the same result.
#pragma once

#include <functional>

#include "sim/native/folder_image.hpp"

namespace walsim::real {

// The entry of that name, which is made if it is missing or damaged, and kept if it can be.
sim::native::FolderImage cached(const std::string& name,
                                const std::function<sim::native::FolderImage()>& make);

}  // namespace walsim::real
