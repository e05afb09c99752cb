// The study "hint-bits", after the thread "Buffer locking is special (hints, checksums, AIO
// writes)".
#include "model/studies/cluster.hpp"
#include "model/studies/counters.hpp"
#include "model/systems/buffer_tasks.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

const sim::Register<sim::SettingGroup> scan_settings{
    {"scan",
     {{"scan", "seq", sim::one_of({"seq", "index"}),
       "A sequential scan, or one through a perfectly correlated index"}}}};

struct TaskDone {};

// One backend scans the table and then writes it out, so that neither disturbs the other.
void scan_then_write(BufferUser& me, const BufferTasks& tasks, Size /*last_xid*/) {
  for (const BufferTask* task : tasks) {
    BackendMain.original(me, {task}, 0);
    sim::report(TaskDone{});
  }
}

struct ScanCounts {
  std::uint64_t atomics = 0;
  std::uint64_t upgrades = 0;
  std::uint64_t hints = 0;
  std::uint64_t page_copies = 0;
  std::uint64_t tasks_done = 0;
  sim::Duration scan_time{};
};

void count_and_price(sim::System& system, Machine& machine, ScanCounts& counts) {
  const Costs& costs = machine.costs;
  system.on<fact::BufferAtomics>([&](const fact::BufferAtomics& event) {
    machine.charge(costs.atomic_operation * (event.count - 1));  // the step pays for one
    if (counts.tasks_done == 0) counts.atomics += event.count;
    if (event.purpose == fact::BufferAtomics::Purpose::upgrade) ++counts.upgrades;
  });
  system.on<fact::DataPageCopied>([&](const fact::DataPageCopied&) {
    machine.charge(costs.page_copy);
    ++counts.page_copies;
  });
  system.on<fact::HintSet>([&](const fact::HintSet&) { ++counts.hints; });
  system.on<TaskDone>([&](const TaskDone&) {
    if (counts.tasks_done++ == 0) counts.scan_time = machine.elapsed();
  });
  machine.on_call("HeapTupleSatisfiesMVCC", [&](sim::ProcessId) {
    machine.charge(costs.visibility_check);
    machine.note_progress();
  });
  machine.on_call("heapam_index_fetch_tuple",
                  [&](sim::ProcessId) { machine.charge(costs.index_fetch); });
}

Measurement measure_scan(const Trial& trial) {
  refuse_unmeasured(trial.settings, {"backends", "async_writes"});
  sim::Settings settings = trial.settings;
  settings.set("backends", settings.text("scan") + "-scan write");
  sim::System system;
  sim::Registry<sim::Model>::named("shared-buffers").build(system, settings);
  system.replace(BackendMain, scan_then_write);

  const Server& server = *system.find<Server>();
  Machine machine(server, nullptr, trial);
  const Counters counters(server, machine);
  ScanCounts counts;
  count_and_price(system, machine, counts);

  Measurement result;
  result.error = machine.run_until([&] { return counts.tasks_done == 2; });
  const Size tuples = settings.count("heap_pages") * settings.count("tuples_per_page");
  add_count(result.metrics, "tuples", tuples);
  add_count(result.metrics, "hints_set", counts.hints);
  add_count(result.metrics, "atomics", counts.atomics);
  add_count(result.metrics, "lock_upgrades", counts.upgrades);
  add_count(result.metrics, "page_copies", counts.page_copies);
  result.metrics.push_back({"scan_us", seconds(counts.scan_time) * 1e6});
  counters.add_metrics(result.metrics);
  machine.add_metrics(result.metrics);
  return result;
}

Reference published_scan_time(const sim::Settings& settings) {
  if (settings.text("hint_lock") != "share-exclusive") return {};
  const bool hinted = settings.flag("hinted");
  if (settings.text("scan") == "index") {
    if (hinted) return {.change = 0, .words = "no difference"};
    return {.words = "+20%; tuned, -1 to +2%"};
  }
  if (settings.flag("batch_hints")) return {.words = "faster"};
  return {.words = hinted ? "no difference" : "more expensive"};
}

const sim::Register<Study> hint_bits_study{{
    .name = "hint-bits",
    .summary = "What do scans pay for setting hint bits under the share-exclusive lock?",
    .setting_groups = {"server", "shared-buffers", "scan", std::string(kCostSettings)},
    .defaults = {{"heap_pages", "128"}, {"tuples_per_page", "226"}},
    .run = measure_scan,
    .headline = "scan_us",
    .to_baseline = [](sim::Settings& settings) { settings.set("hint_lock", "share-copy"); },
    .reference = published_scan_time,
    .published_for_any = {"hint_lock", "scan", "batch_hints", "hinted", "data_checksums",
                          "heap_pages"},
    .table = {{"A table without hints is scanned, and then written out",
               {"scan=seq,index", "hint_lock=share-copy,share-exclusive", "batch_hints=off,on"},
               {"atomics", "page_copies", "scan_us"},
               {"scan_us", "atomics"}},
              {"The same without checksums, which leaves the cost of the lock alone",
               {"data_checksums=off", "scan=seq,index", "hint_lock=share-copy,share-exclusive",
                "batch_hints=off,on"},
               {"atomics", "page_copies", "scan_us"}},
              {"A table whose hints are set already",
               {"hinted=on", "scan=seq,index", "hint_lock=share-copy,share-exclusive",
                "batch_hints=off,on"},
               {"atomics", "page_copies", "scan_us"}}},
    .remarks = "Changes are in the scan's time, against share-copy, as up to "
               "PostgreSQL 18. Atomics are the scan's, on buffer states; page copies include those "
               "of writing out. Only share-exclusive has batches.",
}};

}  // namespace
}  // namespace walsim::model
