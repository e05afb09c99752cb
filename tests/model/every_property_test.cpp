// Every registered property, on every model that has two servers or a crash, with no fix taken out.
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "properties/topic.hpp"
#include "sim/base/errors.hpp"
#include "tests/model/planted.hpp"

namespace walsim::model {
namespace {

using Names = std::set<std::string>;

// Why PostgreSQL as it stands violates a property, in the manual's words, and what cures that.
struct DocumentedFailure {
  std::string property;
  std::string page;
  std::string heading;
  sim::Changes cure;
};

const DocumentedFailure kGapLosesWakeup{
    "no-lost-wakeup", "docs/findings.md", "walsender-wakeup-gap", {{"wakeup", "cv-recheck"}}};
const DocumentedFailure kGapHasNoBound{
    "bounded-wakeup", "docs/findings.md", "walsender-wakeup-gap", {{"wakeup", "cv-recheck"}}};
const DocumentedFailure kAsynchronousFailover{"failover-keeps-commits",
                                              "docs/model.md",
                                              "An asynchronous failover",
                                              {{"synchronous_standby", "on"}}};

struct Cluster {
  std::string name;
  std::string model;
  sim::Changes settings;
  Names idle;  // these apply to the model, and say that they have nothing to judge here
  std::vector<DocumentedFailure> failures{kGapLosesWakeup, kGapHasNoBound};

  [[nodiscard]] sim::Experiment with(const std::string& property,
                                     const sim::Changes& more = {}) const {
    const sim::Changes quiet{{"wal_writer", "off"}, {"walsenders", "0"}};
    sim::Experiment experiment =
        smallest(model, model == "standby" ? sim::Changes{} : quiet).with(settings).with(more);
    experiment.properties = {property};
    return experiment;
  }
};

// GoogleTest names each case by this.
void PrintTo(const Cluster& cluster, std::ostream* out) { *out << cluster.name; }

const std::vector<Cluster> kClusters{
    {"PowerLoss",
     "primary",
     {{"crashes", "1"},
      {"wal_writer", "on"},
      {"wal_writer_idle_rounds", "0"},
      {"commit_delay", "100"},
      {"walsenders", "1"},
      {"workload", "async:100 commit:100"}},
     {}},
    {"FailedFsyncWithFullSlots",
     "primary",
     {{"crashes", "1"},
      {"crash_kind", "process"},
      {"failed_fsyncs", "on"},
      {"readers", "1"},
      {"slot_model", "full"},
      {"segment_pages", "1"},
      {"workload", "commit:8168"}},
     {"bounded-wakeup", "no-lost-wakeup", "sent-is-flushed"},
     {}},
    {"PrimaryCrashes",
     "replication",
     {{"crashes", "1"}, {"spare_segments", "1"}, {"workload_after_crash", ""}},
     {"failover-keeps-commits", "no-needless-wakeup", "slot-retains-wal"}},
    {"StandbyCrashes",
     "replication",
     {{"standby_crashes", "1"}, {"failed_fsyncs", "on"}, {"rewrite_wal_at_recovery", "on"}},
     {"failover-keeps-commits", "no-needless-wakeup", "slot-retains-wal"}},
    {"Cascade",
     "replication",
     {{"standby_walsenders", "1"}, {"synchronous_standby", "off"}},
     {"ack-implies-durable", "failover-keeps-commits", "flushed-survives-crash",
      "no-needless-wakeup", "released-waiter-is-off-queue", "slot-retains-wal"}},
    {"RemoteApply",
     "replication",
     {{"synchronous_commit", "remote_apply"}},
     {"failover-keeps-commits", "flushed-survives-crash", "no-needless-wakeup",
      "slot-retains-wal"}},
    {"FlusherAndWalWriter",
     "replication",
     {{"walrcv_flusher", "on"},
      {"synchronous_standby", "off"},
      {"wal_writer", "on"},
      {"wal_writer_idle_rounds", "0"},
      {"workload", "async:100"}},
     {"ack-implies-durable", "failover-keeps-commits", "flushed-survives-crash",
      "no-needless-wakeup", "released-waiter-is-off-queue", "slot-retains-wal"}},
    {"DroppedConnection",
     "replication",
     {{"connection_drops", "1"}, {"synchronous_standby", "off"}, {"standby_slot", "on"}},
     {"ack-implies-durable", "failover-keeps-commits", "flushed-survives-crash",
      "no-needless-wakeup", "released-waiter-is-off-queue", "slot-retains-wal"}},
    {"AsynchronousFailover",
     "replication",
     {{"promote", "any-time"}, {"synchronous_standby", "off"}},
     {"ack-implies-durable", "flushed-survives-crash", "no-needless-wakeup",
      "released-waiter-is-off-queue", "slot-retains-wal"},
     {kGapLosesWakeup, kGapHasNoBound, kAsynchronousFailover}},
    {"Promotion",
     "standby",
     {{"promote", "any-time"}, {"workload_after_promotion", "commit:100"}, {"sender", "physical"}},
     {"ack-implies-durable", "flushed-survives-crash"}},
    {"UpstreamPromotion",
     "standby",
     {{"upstream_promotion", "on"}, {"workload_after_promotion", "commit:100"}},
     {"ack-implies-durable", "flushed-survives-crash", "no-needless-wakeup", "positions-ordered"}},
    {"CrashInPromotion",
     "standby",
     {{"promote", "caught-up"},
      {"standby_crashes", "1"},
      {"remove_signal_last", "on"},
      {"walsenders", "0"},
      {"recycled_segments", "2"}},
     {"bounded-wakeup", "no-needless-wakeup", "no-unexpected-pageaddr",
      "read-returns-written-bytes", "retained-wal-is-readable", "sent-is-flushed"},
     {}},
    {"StopWithWaiterAndSubscriber",
     "primary",
     {{"shutdown", "fast"},
      {"waiters", "primary_flush"},
      {"subscribers", "1"},
      {"slot_model", "full"},
      {"wakeup", "cv-recheck"}},
     {"ack-implies-durable", "flushed-survives-crash", "replay-is-prefix-of-inserted"},
     {}},
};

// What a cluster must refuse. A property that is in no list here must apply.
Names foreign_to(const Cluster& cluster) {
  Names names{"checksum-valid", "lock-modes-exclude", "wal-before-data", "managers-agree",
              "no-relaxed-outcome"};
  const sim::Settings settings = cluster.with("no-panic").settings;
  if (!settings.has("wal_writer") || !settings.flag("wal_writer"))
    names.insert("async-commit-flushed");
  if (cluster.model != "replication")
    names.insert({"failover-keeps-commits", "released-waiter-is-off-queue"});
  if (cluster.model == "primary") {
    names.insert({"no-needless-wakeup", "standby-catches-up", "standby-is-prefix-of-primary",
                  "one-writer-per-timeline"});
  } else if (cluster.model == "standby") {
    names.insert({"slot-retains-wal", "logical-slot-never-retreats", "shutdown-terminates",
                  "shutdown-delivers"});
  }
  return names;
}

// Those that a cluster lists, and those whose subject is one setting.
Names idle_in(const Cluster& cluster) {
  const sim::Settings settings = cluster.with("no-panic").settings;
  const auto is = [&](const char* name, const char* value) {
    return !settings.has(name) || sim::setting_text(settings.entries().at(name).value) == value;
  };
  Names names = cluster.idle;
  if (is("shutdown", "never")) names.insert({"shutdown-terminates", "shutdown-delivers"});
  if (is("waiters", "none")) names.insert("wait-result-is-right");
  if (is("promote", "never")) names.insert("one-writer-per-timeline");
  if (cluster.model == "replication" && is("standby_slot", "off") && is("subscribers", "0")) {
    names.insert("logical-slot-never-retreats");
  }
  return names;
}

// "refused", "idle", or else the verdict of a search.
std::string outcome_of(const sim::Experiment& experiment) {
  sim::System system;
  try {
    experiment.build(system);
  } catch (const sim::InputError& error) {
    return std::string_view(error.what()).find("does not apply") != std::string_view::npos
               ? "refused"
               : error.what();
  }
  if (properties::idle_properties(system).empty()) return full_verdict(experiment);
  const auto says_so = [&](const std::string& bound) {
    return bound.starts_with(experiment.properties.front() + " has nothing to judge");
  };
  return std::ranges::any_of(system.bounds(), says_so) ? "idle" : "idle, and silent about it";
}

void expect_as_documented(const Cluster& cluster, const DocumentedFailure& failure) {
  EXPECT_EQ(verdict(cluster.with(failure.property)), failure.property);
  EXPECT_EQ(outcome_of(cluster.with(failure.property, failure.cure)), "holds");
  std::stringstream page;
  page << std::ifstream(failure.page).rdbuf();
  EXPECT_NE(page.str().find("# " + failure.heading + "\n"), std::string::npos) << failure.page;
}

class EveryProperty : public testing::TestWithParam<Cluster> {};

TEST_P(EveryProperty, HoldsFailsAsDocumentedOrSaysThatItDoesNotApply) {
  const Cluster& cluster = GetParam();
  const Names foreign = foreign_to(cluster);
  for (const std::string& property : sim::Registry<sim::Property>::names()) {
    SCOPED_TRACE(property);
    const auto failure =
        std::ranges::find(cluster.failures, property, &DocumentedFailure::property);
    if (failure != cluster.failures.end()) {
      expect_as_documented(cluster, *failure);
    } else if (foreign.contains(property)) {
      EXPECT_EQ(outcome_of(cluster.with(property)), "refused");
    } else {
      EXPECT_EQ(outcome_of(cluster.with(property)),
                idle_in(cluster).contains(property) ? "idle" : "holds");
    }
  }
}

INSTANTIATE_TEST_SUITE_P(On, EveryProperty, testing::ValuesIn(kClusters),
                         testing::PrintToStringParamName());

TEST(Clusters, CoverEveryModelWithAStandbyOrACrash) {
  for (const sim::Model& each : sim::Registry<sim::Model>::all()) {
    const sim::Settings settings = sim::Experiment(each.name).settings;
    const bool covered = std::ranges::count(kClusters, each.name, &Cluster::model) > 0;
    EXPECT_EQ(covered, settings.has("crashes") || settings.has("promote")) << each.name;
  }
}

TEST(Clusters, AModelWithoutReadersOrCrashesRefusesTheirProperties) {
  for (const char* name : {"counter", "latch", "shared-buffers"}) {
    for (const char* property : {"bounded-wakeup", "flushed-survives-crash", "no-stale-fd",
                                 "sent-is-flushed", "slot-retains-wal"}) {
      sim::Experiment experiment(name);
      experiment.properties = {property};
      EXPECT_EQ(outcome_of(experiment), "refused") << property << " on " << name;
    }
  }
}

}  // namespace
}  // namespace walsim::model
