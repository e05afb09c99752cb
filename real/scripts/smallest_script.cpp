#include <deque>

#include "real/scripts/generate.hpp"
#include "real/scripts/script_server.hpp"
#include "real/scripts/script_session.hpp"

namespace walsim::real {
namespace {

using model::ScriptOp;
using model::Size;
using Kind = ScriptOp::Kind;
using Operations = std::vector<ScriptOp>;

constexpr Size kAllRecords = 100;

// What may follow `prefix`. `result` is that of the prefix and one more read.
Operations successors(const Operations& prefix, const model::ScriptResult& result) {
  Size records = result.start.records.size();
  for (const model::OpResult& op : result.ops) records += op.records.size();
  const model::OpResult& last = result.ops.back();

  Operations next;
  for (Size n = 1; n <= records - last.reads.front().first; ++n) next.push_back({Kind::read, n});
  // A seek commutes with writing, so it is only tried right before a read.
  if (!prefix.empty() && prefix.back().kind == Kind::begin) return next;
  for (Size k = 0; k < records; ++k) next.push_back({Kind::begin, k});
  next.insert(next.begin(), {{Kind::insert, kGeometry.wal_segment_size},
                             {Kind::insert, (kFewestWalBuffers + 1) * model::XLOG_BLCKSZ},
                             {Kind::insert, 100},
                             {Kind::flush},
                             {Kind::switch_segment},
                             {Kind::checkpoint}});
  return next;
}

}  // namespace

SmallestScript smallest_script(sim::FunctionRef<bool(const model::OpResult&)> fails,
                               std::size_t most_operations) {
  SmallestScript found;
  model::Script script;
  script.settings.set("wal_buffers", std::to_string(kFewestWalBuffers));
  for (std::deque<Operations> queue(1); !queue.empty(); queue.pop_front()) {
    const Operations& prefix = queue.front();
    script.ops = prefix;
    script.ops.push_back({Kind::read, kAllRecords});
    const model::ScriptResult result = model::run_script(script);
    ++found.tried;
    if (fails(result.ops.back())) {
      found.script = script;
      break;
    }
    if (script.ops.size() >= most_operations) continue;
    for (const ScriptOp& op : successors(prefix, result)) queue.emplace_back(prefix).push_back(op);
  }
  return found;
}

}  // namespace walsim::real
