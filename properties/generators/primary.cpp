// Cases for the model "primary". What selects a variant of PostgreSQL or switches a fix off is
// never varied.
#include <algorithm>
#include <array>

#include "properties/generators/workloads.hpp"

namespace walsim::properties {
namespace {

using namespace model;

constexpr std::array kFaults = {"short_io", "interrupted_writes", "failed_opens", "consumer_stalls",
                                "consumer_disconnects"};

// Most runs are tiny, since those are cheap and meet an edge at every turn.
void draw_geometry(Draw& draw, sim::Draft& draft) {
  const bool real = draw.once_in(40);
  draft.set("segment_pages", real ? draw.one_of({128, 128, 128, 128, 512, 2048})
                                  : draw.one_of({1, 2, 2, 2, 3, 4, 8}));
  draft.set("wal_buffers", real ? draw.one_of({8, 64, 512}) : draw.one_of({2, 2, 2, 3, 4, 8}));
  draft.set("insertion_locks", real ? 8 : draw.one_of({1, 2, 2, 8}));
  draft.set("max_send_pages", real ? 16 : draw.one_of({1, 2, 16}));
}

void draw_processes(Draw& draw, sim::Draft& draft) {
  const bool crowd = draw.once_in(100);
  draft.set("inserters", crowd ? draw.between(1, 16) : draw.one_of({1, 1, 2, 2, 3}));
  draft.set("walsenders", crowd ? draw.between(4, 40) : draw.one_of({0, 1, 1, 1, 1, 2, 2, 3}));
  draft.set("readers", crowd ? draw.between(0, 8) : draw.one_of({0, 0, 0, 1, 1, 2}));
  draft.set("sender", draw.one_of<const char*>({"logical", "physical", "mixed"}));
  draft.set("reader_slots", draw.flag(2));
  draft.set("wal_writer", draw.once_in(3) ? "off" : "on");
  draft.set("checkpoints", draw.one_of({0, 0, 0, 1, 1, 2, 3}));
  draft.set("checkpoint_after", draw.one_of({0, 0, 1, 2, 4}));
}

void draw_features(Draw& draw, sim::Draft& draft) {
  draft.set("wal_recycle", draw.once_in(4) ? "off" : "on");
  draft.set("wal_writer_idle_rounds", draw.one_of({0, 1, 2, 50}));
  draft.set("wal_writer_flush_after", draw.one_of({0, 1, 2, 128}));
  draft.set("commit_delay", draw.once_in(8) ? 100 : 0);
  draft.set("latch", draw.once_in(4) ? "coarse" : "exact");
  const bool faulty = draw.once_in(2);
  for (const char* fault : kFaults) draft.set(fault, faulty ? draw.flag(3) : "off");
  // No wakeup can be quick for a walsender whose client does not read.
  if (std::ranges::count(draft.experiment().properties, "bounded-wakeup") > 0) {
    draft.set("consumer_stalls", "off");
  }
}

void generate(sim::Draft& draft, std::uint64_t seed) {
  Draw draw(seed);
  draw_geometry(draw, draft);
  draw_processes(draw, draft);
  draw_features(draw, draft);
  if (!draft.is_open("workload")) return;

  const Size most = draw.once_in(100) ? 200 : 10;
  const Size inserters = draft.settings().count("inserters");
  const Size operations = inserters + draw.between(0, most);
  draft.set("workload", draw_workload(draw, draft, operations));
}

void simplify(const sim::Draft& draft, sim::Offer offer) {
  for (const char* role : {"walsenders", "readers", "checkpoints"}) lower(draft, offer, role, 0);
  if (draft.settings().text("sender") == "mixed" && !offer({{"sender", "physical"}})) {
    offer({{"sender", "logical"}});
  }
  for (const char* fault : kFaults) offer({{fault, "off"}});
  const sim::Changes plainest = {{"latch", "coarse"},      {"commit_delay", "0"},
                                 {"wal_writer", "off"},    {"wal_writer_idle_rounds", "0"},
                                 {"wal_recycle", "on"},    {"reader_slots", "on"},
                                 {"max_send_pages", "16"}, {"wal_writer_flush_after", "128"}};
  for (const auto& change : plainest) offer({change});
  lower(draft, offer, "checkpoint_after", 0);
  lower(draft, offer, "insertion_locks", 1);
  lower(draft, offer, "wal_buffers", 2);
  lower(draft, offer, "segment_pages", 1);
  simplify_workload(draft, offer);
}

std::vector<std::string> varied() {
  std::vector<std::string> names = {"segment_pages",
                                    "wal_buffers",
                                    "insertion_locks",
                                    "max_send_pages",
                                    "inserters",
                                    "walsenders",
                                    "readers",
                                    "sender",
                                    "reader_slots",
                                    "wal_writer",
                                    "checkpoints",
                                    "checkpoint_after",
                                    "wal_recycle",
                                    "wal_writer_idle_rounds",
                                    "wal_writer_flush_after",
                                    "commit_delay",
                                    "latch",
                                    "workload"};
  names.insert(names.end(), kFaults.begin(), kFaults.end());
  return names;
}

const sim::Register<sim::Generator> generator{{"primary", "primary", varied(), generate, simplify}};

}  // namespace
}  // namespace walsim::properties
