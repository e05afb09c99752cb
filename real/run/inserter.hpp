// The model's operations, as SQL.
#pragma once

#include "real/judges/ledger.hpp"
#include "real/server/session.hpp"

namespace walsim::real {

// A commit is a row and, to make up its size, a logical message. Returns its entry, or null
// for any other operation. Throws Refusal.
Entry* carry_out(const Chore& chore, const std::string& inserter, Session& session, Ledger& ledger,
                 const model::Geometry& geometry);

}  // namespace walsim::real
