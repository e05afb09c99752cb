// The model "shared-buffers": a server whose backends use one table's pages.
#include <fmt/core.h>

#include <algorithm>

#include "model/buffer/backends.hpp"
#include "model/buffer/bufmgr.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMostPages = 131'072;

// No search gets anywhere near this many files, and direct execution adds them as it goes.
constexpr Size kMostFilesUpFront = 64;

const sim::Register<sim::SettingGroup> buffer_settings{
    {"shared-buffers",
     {
         {"backends",
          "seq-scan | write",
          {[] { return sim::join(buffer_task_names(), ", "); },
           [](std::string_view text) { return backends_text(parse_backends(text)); }},
          "The tasks of each backend, between bars"},
         {"hint_lock", "share-exclusive", sim::one_of({"share-copy", "share", "share-exclusive"}),
          "The lock for hints and write-out: as up to 18, the same with no page copy, or as in 19",
          sim::Role::patch},
         {"batch_hints", "on", sim::flag(),
          "With share-exclusive, a sequential scan upgrades and dirties once for a page"},
         {"async_writes", "off", sim::flag(), "An I/O worker completes the writes of data pages"},
         {"data_checksums", "on", sim::flag(), "Data pages have checksums, and hints log images"},
         {"heap_pages", "1", sim::size_in(BLCKSZ, 1, kMostPages), "Pages in the table"},
         {"tuples_per_page", "2", sim::number(1, MaxHeapTuplesPerPage), "Tuples on each of them"},
         {"hinted", "off", sim::flag(), "The tuples have their hints from the start"},
         {"fsm_vacuum_lock", "on", sim::flag(),
          "Fix: fsm_vacuum_page locks the page before it resets fp_next_slot", sim::Role::patch},
         {"check_commit_flush", "on", sim::flag(),
          "Fix: after waiting for a transaction, hint its commit only if that is flushed",
          sim::Role::patch},
     }}};

HintLock parse_hint_lock(const std::string& text) {
  if (text == "share-copy") return HintLock::share_copy;
  return text == "share" ? HintLock::share : HintLock::share_exclusive;
}

BufferConfig buffer_config(const sim::Settings& settings) {
  return {.hint_lock = parse_hint_lock(settings.text("hint_lock")),
          .heap_pages = settings.count("heap_pages"),
          .tuples_per_page = settings.count("tuples_per_page"),
          .hinted = settings.flag("hinted"),
          .data_checksums = settings.flag("data_checksums"),
          .batch_hints = settings.flag("batch_hints"),
          .async_writes = settings.flag("async_writes"),
          .fsm_vacuum_lock = settings.flag("fsm_vacuum_lock"),
          .check_commit_flush = settings.flag("check_commit_flush")};
}

// No task logs more than two images of each page and a few small records.
Size most_files(const Config& config, Size pages, Size tasks) {
  const Size bytes = tasks * (2 * pages + 1) * (BLCKSZ + BLCKSZ / 8);
  return std::min(kMostFilesUpFront, 2 + bytes / config.geometry.wal_segment_size);
}

void spawn(BufferPool& pool, const std::string& name, std::function<void(BufferUser&)> main) {
  pool.server.spawn(name, [&pool, main = std::move(main)](Backend& backend) {
    BufferUser me{backend, pool};
    main(me);
  });
}

void build(sim::System& system, const sim::Settings& settings) {
  const Config config(settings);
  const BufferConfig buffers = buffer_config(settings);
  const auto& backends =
      system.make<std::vector<BufferTasks>>(parse_backends(settings.text("backends")));
  Size tasks = 0;
  Size transactions = 0;
  for (const BufferTasks& list : backends) {
    tasks += list.size();
    transactions += count_transactions(list);
  }
  auto& server = system.make<Server>(
      system, config, InitialWal{.expected_files = most_files(config, buffers.heap_pages, tasks)});
  server.scope = ServerScope::writing;
  system.add_bound("the server never crashes, so no data page is torn or recovered");
  auto& pool = system.make<BufferPool>(server, buffers, backends.size(), transactions);

  Size last_xid = 0;
  for (Size i = 0; i < backends.size(); ++i) {
    spawn(pool, fmt::format("backend{}", i + 1),
          [&list = backends[i], last_xid](BufferUser& me) { BackendMain(me, list, last_xid); });
    last_xid += count_transactions(backends[i]);
  }
  if (buffers.async_writes) spawn(pool, "ioworker", [](BufferUser& me) { IoWorkerMain(me); });
}

const sim::Register<sim::Model> model{
    {"shared-buffers",
     "One table in shared buffers: content locks, hint bits, checksums, write-out and its WAL",
     {"server", "shared-buffers"},
     build}};

}  // namespace
}  // namespace walsim::model
