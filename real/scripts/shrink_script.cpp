#include <algorithm>

#include "real/scripts/generate.hpp"
#include "real/scripts/script_server.hpp"
#include "sim/shrink/shrinker.hpp"

namespace walsim::real {
namespace {

using model::Script;
using model::ScriptOp;
using model::Size;

bool can_run(const Script& script) {
  try {
    check_runnable(script);
    model::run_script(script);
    return true;
  } catch (const sim::InputError&) {
    return false;
  }
}

// Later operations keep to their records, as far as those remain.
Script without(Script script, std::size_t first, std::size_t count) {
  const model::ScriptResult result = model::run_script(script);
  std::vector<Size> gone;
  for (std::size_t i = first; i < first + count; ++i) {
    for (const model::LoggedRecord& record : result.ops[i].records) gone.push_back(record.k);
  }
  const auto start = script.ops.begin() + static_cast<std::ptrdiff_t>(first);
  script.ops.erase(start, start + static_cast<std::ptrdiff_t>(count));
  for (ScriptOp& op : script.ops) {
    if (op.kind != ScriptOp::Kind::begin) continue;
    op.amount -=
        static_cast<Size>(std::upper_bound(gone.begin(), gone.end(), op.amount) - gone.begin());
  }
  return script;
}

// Smallest first. Few, since each costs a start of the server.
std::vector<Size> smaller_amounts(const ScriptOp& op) {
  std::vector<Size> amounts{1, op.amount / 2};
  if (op.kind == ScriptOp::Kind::insert) {
    amounts = {kShortestMessage, op.amount % model::XLOG_BLCKSZ, op.amount / 2};
  }
  std::erase_if(amounts, [&](Size amount) { return amount == 0 || amount >= op.amount; });
  return amounts;
}

using Shrinker = sim::Shrinker<Script>;

Shrinker::Cost cost_of(const Script& script) {
  Size amounts = 0;
  for (const ScriptOp& op : script.ops) amounts += op.amount;
  return {script.ops.size(), amounts};
}

void drop_operations(Shrinker& shrinker, std::size_t count) {
  for (std::size_t end = shrinker.best().ops.size(); end >= count; end -= count) {
    shrinker.attempt(without(shrinker.best(), end - count, count));
  }
}

void lower_amounts(Shrinker& shrinker) {
  for (std::size_t i = 0; i < shrinker.best().ops.size(); ++i) {
    for (const Size amount : smaller_amounts(shrinker.best().ops[i])) {
      Script candidate = shrinker.best();
      candidate.ops[i].amount = amount;
      if (shrinker.attempt(candidate)) break;
    }
  }
}

}  // namespace

Script shrink_script(Script script, sim::FunctionRef<bool(const Script&)> fails) {
  const auto retry = [&](const Script& candidate) {
    return can_run(candidate) && fails(candidate) ? std::optional(candidate) : std::nullopt;
  };
  Shrinker shrinker(script, cost_of, retry);
  for (std::size_t count = script.ops.size() / 2; count > 1; count /= 2)
    drop_operations(shrinker, count);
  shrinker.repeat([&] {
    drop_operations(shrinker, 1);
    lower_amounts(shrinker);
  });
  return script;
}

}  // namespace walsim::real
