// The model "shared-buffers": a server whose backends use one table's pages.
#include "model/systems/buffer_tasks.hpp"
#include "model/systems/servers.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace {

constexpr std::int64_t kMostPages = 131'072;

const sim::Register<sim::SettingGroup> buffer_settings{
    {"shared-buffers",
     {
         {"backends",
          "seq-scan | write",
          {[] { return sim::join(buffer_task_names(), ", "); },
           [](std::string_view text) { return backends_text(parse_backends(text)); }},
          "The tasks of each backend, between bars"},
         {"data_checksums", "on", sim::flag(), "Data pages have checksums, and hints log images"},
         {"heap_pages", "1", sim::size_in(BLCKSZ, 1, kMostPages), "Pages in the table"},
         {"tuples_per_page", "2", sim::number(1, MaxHeapTuplesPerPage), "Tuples on each of them"},
         {"hinted", "off", sim::flag(), "The tuples have their hints from the start"},
     }}};

// No task logs more than two images of each page and a few small records.
Size files_for_tasks(const Config& config, Size pages, Size tasks) {
  const Size bytes = tasks * (2 * pages + 1) * (BLCKSZ + BLCKSZ / 8);
  return std::min(kMostFilesUpFront, 2 + bytes / config.geometry.wal_segment_size);
}

void build_shared_buffers(sim::System& system, const sim::Settings& settings) {
  const Config config(settings);
  const BufferConfig buffers{settings.count("heap_pages"), settings.count("tuples_per_page"),
                             settings.flag("hinted"), settings.flag("data_checksums")};
  const auto& backends =
      system.make<std::vector<BufferTasks>>(parse_backends(settings.text("backends")));
  Size tasks = 0;
  Size transactions = 0;
  for (const BufferTasks& list : backends) {
    tasks += list.size();
    transactions += count_transactions(list);
  }
  Server& server = make_server(
      system, settings, {.expected_files = files_for_tasks(config, buffers.heap_pages, tasks)});
  server.scope = ServerScope::writing;
  system.add_bound("the server never crashes, so no data page is torn or recovered");
  auto& pool = server.ShmemInitStruct<BufferPool>(server, buffers, backends.size(), transactions);

  Size last_xid = 0;
  for (Size i = 0; i < backends.size(); ++i) {
    pool.spawn(fmt::format("backend{}", i + 1), [&list = backends[i], last_xid](BufferUser& me) {
      BackendMain(me, list, last_xid);
    });
    last_xid += count_transactions(backends[i]);
  }
  apply_patches(server, settings);
}

const sim::Register<sim::Model> shared_buffers_model{
    {.name = "shared-buffers",
     .summary =
         "One table in shared buffers: content locks, hint bits, checksums, write-out and its WAL",
     .setting_groups = {"server", "shared-buffers"},
     .build = build_shared_buffers,
     .heeded = {"commit_delay", "durable_rename", "insertion_locks", "interrupted_writes",
                "invalidate_xlblocks", "latch", "lwlock", "segment_pages", "server_version",
                "short_io", "synchronous_commit", "wait_for_segment_install", "wal_buffers",
                "write_past_segment_end"}}};

}  // namespace
}  // namespace walsim::model
