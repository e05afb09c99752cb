#pragma once

#include "real/host/workspace.hpp"

namespace walsim::real {

extern const char* const kExtensionSource;  // the text of extension.c

// Builds the extension and creates its functions, while no server runs. Nothing is written to the
// PostgreSQL installation.
void install_extension(const Workspace& workspace, const Path& compiler);

}  // namespace walsim::real
