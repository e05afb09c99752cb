// Cases for the models "replication" and "standby". Neither draws archive_mode or standby_slot,
// with which PostgreSQL has races of its own: see docs/findings.md.
#include <array>

#include "properties/generators/workloads.hpp"

namespace walsim::properties {
namespace {

using namespace model;

constexpr std::array kIoFaults = {"short_io", "failed_opens"};

// A record of this size is as long as the checkpoint that recovery writes in its place, so that
// whatever followed it still has the right prev-link.
constexpr const char* kLikeACheckpoint = "insert:114 ";

std::string draw_workload_between(Draw& draw, const sim::Draft& draft, Size least, Size most) {
  return draw_workload(draw, draft, draw.between(least, most));
}

void draw_standby(Draw& draw, sim::Draft& draft) {
  draft.set("segment_pages", draw.one_of({1, 2, 2, 2, 3, 4, 8}));
  draft.set("wal_buffers", draw.one_of({2, 2, 2, 3, 4, 8}));
  draft.set("insertion_locks", draw.one_of({1, 2, 2, 8}));
  draft.set("max_send_pages", draw.one_of({1, 2, 16}));
  draft.set("latch", draw.once_in(4) ? "coarse" : "exact");
  draft.set("walrcv_flusher", draw.flag(3));
  draft.set("network_delay", draw.once_in(4) ? 100 : 0);
  draft.set("connection_drops", draw.one_of({0, 0, 1, 2, 4}));
  draft.set("walsenders", draw.one_of({0, 1, 1, 2, 3}));
  draft.set("sender", draw.one_of<const char*>({"logical", "physical", "mixed"}));
  const bool faulty = draw.once_in(3);
  for (const char* fault : kIoFaults) draft.set(fault, faulty ? draw.flag(2) : "off");
}

void simplify_standby(const sim::Draft& draft, sim::Offer offer) {
  for (const char* count : {"walsenders", "connection_drops"}) lower(draft, offer, count, 0);
  for (const char* fault : kIoFaults) offer({{fault, "off"}});
  const sim::Changes plainest = {{"latch", "coarse"},
                                 {"walrcv_flusher", "off"},
                                 {"network_delay", "0"},
                                 {"max_send_pages", "16"},
                                 {"promote", "never"}};
  for (const auto& change : plainest) offer({change});
  lower(draft, offer, "insertion_locks", 1);
  lower(draft, offer, "wal_buffers", 2);
  lower(draft, offer, "segment_pages", 1);
}

std::vector<std::string> with_those_of_a_standby(std::vector<std::string> names) {
  names.insert(names.end(), {"segment_pages", "wal_buffers", "insertion_locks", "max_send_pages",
                             "latch", "walrcv_flusher", "network_delay", "connection_drops",
                             "walsenders", "sender", "promote", "workload"});
  names.insert(names.end(), kIoFaults.begin(), kIoFaults.end());
  return names;
}

// A standby is either promoted, or crashes and has walsenders of its own.
void draw_failures(Draw& draw, sim::Draft& draft) {
  draft.set("crashes", draw.one_of({0, 1, 1, 2}));
  draft.set("crash_kind", draw.once_in(4) ? "process" : "power");
  draft.set("sector_size", draw.one_of({512, 4096, 4096, 8192}));
  draft.set("promote", draw.once_in(3) ? "any-time" : "never");
  const bool stays_standby = draft.settings().text("promote") == "never";
  draft.set("standby_crashes", stays_standby ? draw.one_of({0, 0, 1, 2}) : 0);
  draft.set("standby_walsenders", stays_standby ? draw.one_of({0, 0, 1, 2}) : 0);
}

void generate_pair(sim::Draft& draft, std::uint64_t seed) {
  Draw draw(seed);
  draw_standby(draw, draft);
  draw_failures(draw, draft);
  draft.set("inserters", draw.one_of({1, 1, 2, 3}));
  draft.set("wal_writer", draw.flag(2));
  draft.set("wal_writer_idle_rounds", draw.one_of({0, 1, 2}));
  draft.set("checkpoints", draw.one_of({0, 0, 0, 1, 2}));
  draft.set("synchronous_commit",
            draw.one_of<const char*>({"on", "on", "remote_write", "remote_apply", "local"}));
  const std::string opening = draw.once_in(4) ? kLikeACheckpoint : "";
  const Size inserters = draft.settings().count("inserters");
  draft.set("workload", opening + draw_workload_between(draw, draft, inserters, inserters + 4));
  draft.set("workload_after_crash",
            draw.once_in(2) ? "same" : draw_workload_between(draw, draft, 0, 3));
}

// Offers the list without each of its words in turn, from the last.
void shorten(const sim::Draft& draft, sim::Offer offer, const std::string& name) {
  if (!draft.is_open(name) || offer({{name, ""}}) || draft.settings().text(name) == "same") return;
  Operations list = parse_workload(draft.settings().text(name)).front();
  for (Size i = list.size(); i-- > 0;) {
    Operations fewer = list;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (offer({{name, workload_text({fewer})}})) list = std::move(fewer);
  }
}

void simplify_pair(const sim::Draft& draft, sim::Offer offer) {
  for (const char* count : {"crashes", "standby_crashes", "standby_walsenders", "checkpoints"}) {
    lower(draft, offer, count, 0);
  }
  const sim::Changes plainest = {{"wal_writer", "off"},
                                 {"wal_writer_idle_rounds", "0"},
                                 {"synchronous_commit", "on"},
                                 {"crash_kind", "power"},
                                 {"sector_size", "4kB"}};
  for (const auto& change : plainest) offer({change});
  simplify_standby(draft, offer);
  shorten(draft, offer, "workload_after_crash");
  simplify_workload(draft, offer);
}

// A scripted primary cannot switch segments, so a workload that would is drawn again.
void generate_lone(sim::Draft& draft, std::uint64_t seed) {
  Draw draw(seed);
  draw_standby(draw, draft);
  draft.set("readers", draw.one_of({0, 0, 1, 2}));
  const char* promote = draw.one_of<const char*>({"never", "never", "any-time", "caught-up"});
  // Both promotions meet an open bug, so they come together only where both are asked for.
  const bool follows =
      !draft.is_open("upstream_promotion") && draft.settings().flag("upstream_promotion");
  draft.set("promote", follows ? "never" : promote);
  draft.set("upstream_promotion",
            draft.settings().text("promote") == "never" ? draw.flag(2) : "off");
  draft.set("workload", draw_workload_between(draw, draft, 1, 6));
  draft.set("workload_after_promotion", draw_workload_between(draw, draft, 0, 4));
}

void simplify_lone(const sim::Draft& draft, sim::Offer offer) {
  lower(draft, offer, "readers", 0);
  offer({{"upstream_promotion", "off"}});
  simplify_standby(draft, offer);
  for (const char* name : {"workload_after_promotion", "workload"}) shorten(draft, offer, name);
}

const sim::Register<sim::Generator> standby_generators{
    {"replication", "replication",
     with_those_of_a_standby({"crashes", "crash_kind", "sector_size", "standby_crashes",
                              "standby_walsenders", "inserters", "wal_writer",
                              "wal_writer_idle_rounds", "checkpoints", "synchronous_commit",
                              "workload_after_crash"}),
     generate_pair, simplify_pair},
    {"standby", "standby",
     with_those_of_a_standby({"readers", "upstream_promotion", "workload_after_promotion"}),
     generate_lone, simplify_lone}};

}  // namespace
}  // namespace walsim::properties
