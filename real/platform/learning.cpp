#include "real/platform/learning.hpp"

#include "real/run/cluster_run.hpp"
#include "sim/schedule/random_run.hpp"

namespace walsim::real {
namespace {

const sim::Changes kLearningSettings = {
    {"inserters", "2"},
    {"walsenders", "2"},
    {"readers", "1"},
    {"wal_buffers", "8"},
    {"workload",
     "commit:100 pause commit:20000 async:100 sleep:300 insert:100000 commit:page pause switch "
     "commit:100 checkpoint read pause commit:100 sleep:16000 | "
     "commit:100 pause commit:9000 flush pause commit:100 commit:page-8 pause async:30000 "
     "commit:100"}};

// Turns this short make processes meet at locks.
constexpr sim::Plan kLearningPlan{.seed = 1, .policy = sim::Policy::uniform};
constexpr std::uint64_t kMostLearningSteps = 100'000;

class LearningRun final : public ClusterRun {
 public:
  using ClusterRun::ClusterRun;

  void start() override {
    ClusterRun::start();
    kernel().watch_shared_memory();
  }

  sim::native::SharedSites sites;

 private:
  bool accessed(Process& process, const sim::native::Access& access) override {
    return sites.learn(role_of(process), process, server.code, access);
  }
};

}  // namespace

sim::native::SharedSites learn_sites(const Server& server,
                                     const sim::native::FolderImage& cluster) {
  LearningRun run(server, cluster, Setup(sim::Experiment(kRealModel).with(kLearningSettings)));
  run_randomly(run, kLearningPlan, kMostLearningSteps);
  // No breakpoint is ever set in these.
  for (const char* role : {"postmaster", "monitor"}) run.sites.by_kind.erase(role);
  return std::move(run.sites);
}

sim::Hash learning_inputs() { return sim::mix(0, kLearningSettings); }

}  // namespace walsim::real
