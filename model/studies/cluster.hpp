// A primary under load, alone or with a standby: what the studies of WAL run.
#pragma once

#include "model/studies/study.hpp"

namespace walsim::model {

// A study's own defaults, and those that every cluster needs.
sim::Changes cluster_defaults(sim::Changes own);

// Each pair is a Study's `setting_groups` and `run`.
std::vector<std::string> primary_groups();
Measurement measure_primary(const Trial& trial);

std::vector<std::string> replication_groups();
Measurement measure_replication(const Trial& trial);

// Throws InputError for a setting that a measurement would ignore: a fault, or one of `unused`.
void refuse_unmeasured(const sim::Settings& settings, const std::vector<std::string_view>& unused);

}  // namespace walsim::model
