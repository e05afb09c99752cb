#include "sim/search/sets/exchange.hpp"

namespace walsim::sim {

Exchange::Exchange(const Workshop& shop, Diagram& diagram)
    : shop_(shop), diagram_(diagram), branches_(shop.layout.levels()) {
  const Layout& layout = shop.layout;
  for (const ProcessId member : shop.symmetry.members()) {
    const auto swap = static_cast<Symmetry::Swap>(tasks_.size());
    Level upper = 0;
    while (layout.process(upper) != member) ++upper;
    tasks_.push_back({swap, upper, mix(0, std::pair(std::string_view("exchange"), swap)),
                      std::vector<std::vector<Local>>(layout.levels())});
  }
}

// Arrangements share their beginnings, which the diagram's cache then knows.
Set Exchange::arrange(Set set, const Symmetry::Plan& plan) {
  Set all = kEmpty;
  for (const Symmetry::Swaps& swaps : plan.arrangements) {
    Set arranged = set;
    for (const Symmetry::Swap swap : swaps) arranged = exchange(tasks_[swap], 0, arranged);
    all = diagram_.unite(all, arranged);
  }
  return all;
}

Set Exchange::exchange(Task& task, Level level, Set set) {
  if (set == kUnit) return set;
  if (const auto known = diagram_.recall(task.operation, set)) return *known;
  std::vector<Branch>& branches = branches_[level];
  branches.clear();
  for (const Branch branch : diagram_.branches(set)) {
    const Local renamed = rename(task, level, branch.value);
    if (level != task.upper) {
      branches.push_back({renamed, exchange(task, level + 1, branch.rest)});
      continue;
    }
    for (const Branch lower : diagram_.branches(branch.rest)) {
      buckets_.add(rename(task, level + 1, lower.value),
                   {renamed, exchange(task, level + 2, lower.rest)});
    }
  }
  if (level == task.upper) buckets_.drain(diagram_, branches);
  const Set result = diagram_.gather(branches);
  diagram_.memorize(task.operation, result, set);
  return diagram_.memorize(task.operation, set, result);
}

Local Exchange::rename(Task& task, Level level, Local local) {
  std::vector<Local>& known = task.renamed[level];
  if (local < known.size() && known[local] != 0) return known[local] - 1;
  shop_.desk.ask([&] {
    Layout& layout = shop_.layout;
    State state(layout.width());
    auto guard = shop_.desk.lock();
    layout.put(level, local, state);
    guard.unlock();
    Renaming& renaming = shop_.symmetry.renaming(task.swap);
    const Level target = layout.place(renaming.slot(layout.slots(level)[0])).level;
    state = renaming.state(state);
    guard.lock();
    known.resize(layout.locals(level));
    known[local] = layout.local_in(target, state) + 1;
  });
  return known[local] - 1;
}

}  // namespace walsim::sim
