#pragma once

#include "model/systems/script.hpp"
#include "real/host/postmaster.hpp"

namespace walsim::real {

inline constexpr model::Geometry kGeometry{model::Size{1} << 20U};

using Query = sim::FunctionRef<std::vector<Row>(const std::string& sql)>;

// Performs the operations in one backend, and takes down what the server and its files then show.
model::ScriptResult run_session(Query query, const Path& data, const model::Script& script);

}  // namespace walsim::real
