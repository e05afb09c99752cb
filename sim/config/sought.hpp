// An event or an error that a search is to bring about. It goes by the name of a property that it
// violates, so that the searches find the shortest run to it, and a trace says what it leads to.
#pragma once

#include <string>
#include <string_view>

#include "sim/process/system.hpp"

namespace walsim::sim {

// That name, for a must-happen event or for two or more words of an error. Throws InputError.
std::string seeking(std::string_view event);

bool is_sought(std::string_view property);

// Such as "page-in-ring", or "the error "no such file"".
std::string sought_text(std::string_view property);

// False if the system has nothing to watch for it.
bool attach_sought(System& system, const std::string& property);

// Whether an error is the one that `typed` quotes, whole or in part. Case, numbers, and what a log
// puts before a message make no difference.
bool is_quoted_by(std::string_view error, std::string_view typed);

// For any property. Such as "no-panic is violated" and "violates no-panic".
std::string outcome_text(std::string_view property);
std::string deed_text(std::string_view property);

}  // namespace walsim::sim
