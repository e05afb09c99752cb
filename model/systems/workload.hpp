// What inserters do, as the setting `workload` spells it: "commit:100 3*async:8kB | switch".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/wal/lsn.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

enum class Action : std::uint8_t {
  insert,          // a record that nobody flushes
  commit,          // a commit, as synchronous_commit has it
  async_commit,    // a commit with synchronous_commit off
  flush,           // XLogFlush() up to the inserter's last record
  switch_segment,  // pg_switch_wal()
};

struct Operation {
  Action action = Action::insert;
  Size bytes = 0;  // xl_tot_len, where there is a record of the user's

  bool operator==(const Operation&) const = default;
};

using Operations = std::vector<Operation>;

// The lists between the bars. Throws InputError.
std::vector<Operations> parse_workload(std::string_view text);
std::string workload_text(const std::vector<Operations>& lists);

sim::SettingType workload_type();

// A list for each inserter. A single list is dealt out in turn, so that more inserters make no
// more WAL. Throws InputError if there are several lists, but not one each.
std::vector<Operations> deal(std::vector<Operations> lists, Size inserters);

}  // namespace walsim::model
