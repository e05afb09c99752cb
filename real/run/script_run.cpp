#include "real/run/script_run.hpp"

#include "real/judges/segment_files.hpp"
#include "real/scripts/script_session.hpp"
#include "real/server/session.hpp"

namespace walsim::real {
namespace {

class ScriptRun final : public ServerRun {
 public:
  using ServerRun::ServerRun;
  ~ScriptRun() override { dismiss_clients(); }

  void start() override {
    if (start_servers()) prepare("the server to be idle", [&] { return at_rest(); });
  }

  model::ScriptResult carry_out(const model::Script& script) {
    std::optional<model::ScriptResult> result;
    add_client("reader's client", [&] {
      attempt(*this, "the script", [&] {
        Session session(*this, *primary, {"the backend", "reader"});
        result = run_session([&](const std::string& sql) { return session.query_by_name(sql); },
                             Path(kernel().sandbox().path_to_home()) / primary->folder, script);
      });
    });
    for (bool has_moved = true; has_moved && !result;) has_moved = take_turns();
    if (!result)
      throw sim::InputError(violation() ? violation()->message : "the script has got stuck");
    return *result;
  }

 private:
  // One would write and initialise pages, and the other log running transactions. No time passes.
  bool take_turns() {
    const std::uint64_t before = steps();
    for (const ProcessId id : processes()) {
      if (name(id) == "walwriter" || name(id) == "background writer") continue;
      while (readiness(id) == sim::Readiness::ready) step(id);
    }
    return steps() != before;
  }

  void joined(Process& process) override { files_.joined(process); }
  void reached(Process& process, Address place) override { files_.reached(process, place); }
  void calling(Process& process) override {
    if (role_of(process) == "reader") files_.calling(process);
    ServerRun::calling(process);
  }

  Wakeups wakeups_{*this};
  SegmentFiles files_{*this, wakeups_};
};

}  // namespace

WatchedScript run_under_scheduler(const ScriptServer& prepared, const model::Script& script) {
  forget_libpq_variables();
  const Server server(prepared.installation());
  const sim::native::FolderImage cluster = sim::native::take_image(prepared.rewind());
  sim::Experiment experiment = sim::Experiment(kRealModel).with(server_settings(script));
  experiment.properties = {"no-stale-fd", "no-panic"};
  ScriptRun run(server, cluster, Setup(experiment));
  run.start();
  WatchedScript watched{run.carry_out(script), std::nullopt};
  if (run.violation()) watched.stale_read = run.violation()->message;
  return watched;
}

}  // namespace walsim::real
