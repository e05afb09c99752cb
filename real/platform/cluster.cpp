#include "real/platform/cluster.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <set>

#include "real/host/workspace.hpp"

namespace walsim::real {
namespace {

constexpr model::Size kSegmentUnit = 1024 * 1024;

// Beyond what initdb writes, so that a trace names the same files on every build.
constexpr model::SegNo kFirstSegment{32};

// Without its templates, a cluster is a third of the size to copy.
constexpr std::string_view kPreparation =
    "ALTER DATABASE template0 IS_TEMPLATE false\n"
    "ALTER DATABASE template1 IS_TEMPLATE false\n"
    "DROP DATABASE template0\n"
    "DROP DATABASE template1\n"
    "CREATE TABLE walsim (id bigint)\n"
    "CREATE PUBLICATION walsim FOR TABLE walsim\n"
    "VACUUM FREEZE\n";

// Runs programs to their ends, one after another, in one sandbox.
class ToolRunner final : public sim::native::Machine {
 public:
  void start() override {}

  void run(const std::string& name, const sim::native::Program& program) {
    output_.clear();
    const Process& process = launch(name, program);
    if (!run_until([&] { return process.has_ended(); }, kPatience) || process.status != 0) {
      throw sim::InputError(
          fmt::format("{} failed:\n{}", program.words.front(), sim::trim(output_)));
    }
  }

 private:
  void printed(Process& /*process*/, std::string_view text) override { output_ += text; }

  std::string output_;
};

}  // namespace

sim::native::FolderImage make_cluster(const Server& server, const model::Geometry& geometry) {
  const std::string data = fmt::format("{}/{}", sim::native::kHome, kDataFolder);
  ToolRunner tools;
  tools.run("initdb",
            server.program("initdb", {"--pgdata", data, "--username", kSuperuser, "--auth=trust",
                                      "--no-sync", "--no-locale", "--no-instructions",
                                      fmt::format("--wal-segsize={}",
                                                  geometry.wal_segment_size / kSegmentUnit)}));
  // A server for a single user would go on with the OIDs of catalogs, which cannot be published.
  tools.run("pg_resetwal",
            server.program(
                "pg_resetwal",
                {"--next-oid=16384",
                 "--next-wal-file=" + to_string(geometry.XLogFileName({1}, kFirstSegment)), data}));
  // A standby refuses to start with lower limits than those that were last in force.
  sim::native::Program single =
      server.program("postgres", {"--single", "-D", data, "--wal_level=logical",
                                  "--wal_recycle=off", "--exit_on_error=on", "--max_connections=4",
                                  "--max_wal_senders=0", "--max_worker_processes=0", kDatabase});
  single.input = "preparation";
  sim::native::unpack({{single.input, std::string(kPreparation)}}, tools.kernel().sandbox());
  tools.run("postgres", single);
  return sim::native::take_image(Path(tools.kernel().sandbox().path_to_home()) / kDataFolder);
}

sim::Hash cluster_inputs(const Server& server) {
  std::set<Path> files = {server.installation.program("initdb")};
  for (const auto& entry : std::filesystem::directory_iterator(server.installation.sharedir())) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  sim::Hash hash = sim::mix(server.code.hash(), kPreparation);
  for (const Path& path : files) {
    const std::string bytes =
        FileDescriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC), "read " + path.string())
            .contents();
    hash = sim::mix_bytes(hash, bytes.data(), bytes.size());
  }
  // Its place shifts addresses, and a few of those end up in padding.
  return sim::mix(hash, server.installation.bindir.string());
}

}  // namespace walsim::real
