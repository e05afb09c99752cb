// The model's operations, as SQL.
#pragma once

#include "real/run/ledger.hpp"
#include "real/run/session.hpp"

namespace walsim::real {

// A commit is a row and, to make up its size, a logical message. Throws Refusal.
void carry_out(const Chore& chore, Session& session, Ledger& ledger,
               const model::Geometry& geometry);

}  // namespace walsim::real
