// Cases for a real server. No workload is meant for any one bug.
#include "properties/generators/lists.hpp"
#include "real/scenario/features.hpp"
#include "real/scenario/setup.hpp"

namespace walsim::real {
namespace {

using model::Size;
using properties::Draw;
using Kind = Chore::Kind;

constexpr Size kMostChangedPlaces = 8;

constexpr std::array kDrawnForServer = {
    "commit_delay", "wal_writer_flush_after", "wal_writer_delay", "wal_sync_method",
    "wal_recycle",  "max_wal_size",           "wal_buffers"};

void draw_clients(Draw& draw, sim::Draft& draft) {
  const bool can_decode = !draft.settings().has("wal_level") ||
                          sim::lowercase(draft.settings().text("wal_level")) == "logical";
  const bool crowd = draw.once_in(50);
  draft.set("inserters", crowd ? draw.between(4, 8) : draw.one_of({1, 2, 2, 3}));
  draft.set("walsenders", crowd ? draw.between(5, 16) : draw.one_of({1, 2, 2, 2, 3, 4}));
  draft.set("sender", can_decode
                          ? draw.one_of<const char*>({"logical", "physical", "mixed", "mixed"})
                          : "physical");
  draft.set("readers", can_decode ? draw.one_of({0, 0, 1}) : 0);
  draft.set("replies", draw.flag(2));
}

// An empty value leaves the server its default.
void draw_server(Draw& draw, sim::Draft& draft, const model::Geometry& geometry) {
  const auto one_of = [&](const char* name, std::initializer_list<const char*> values) {
    draft.set(name, draw.one_of<const char*>(values));
  };
  draft.set("wal_buffers", draw.one_of({4, 4, 4, 8, 8, 16, 32, 512}));
  one_of("wal_writer_delay", {"", "", "", "10ms"});
  one_of("wal_writer_flush_after", {"", "", "0", "2"});
  one_of("commit_delay", {"", "", "", "", "100"});
  one_of("wal_recycle", {"", "", "", "off"});
  one_of("wal_sync_method", {"", "", "", "fsync", "open_datasync"});
  draft.set("max_wal_size",
            draw.once_in(3) ? std::to_string(3 * geometry.wal_segment_size) + "B" : "");
}

// Each run leaves some kinds out, so that the others pile up.
class Interludes {
 public:
  Interludes(Draw& draw, const sim::Settings& settings)
      : draw_(draw), walsenders_(settings.count("walsenders")) {
    rates_ = {{Kind::pause, draw.one_of({1, 2, 2, 4, 16})}};
    if (draw.once_in(2)) rates_.emplace_back(Kind::sleep, 16);
    if (draw.once_in(2)) rates_.emplace_back(Kind::checkpoint, 32);
    if (settings.count("readers") > 0) rates_.emplace_back(Kind::read, 12);
    if (walsenders_ == 0 || draw.once_in(2)) return;
    if (!draw.once_in(3)) rates_.emplace_back(Kind::stall, 16);
    if (!draw.once_in(3)) rates_.emplace_back(Kind::leave, 32);
    rates_.emplace_back(Kind::resume, 10);
  }

  void add_to(Chores& list) {
    for (const auto& [kind, once_in] : rates_) {
      if (!draw_.once_in(once_in)) continue;
      const Size number = kind == Kind::sleep  ? draw_.one_of({1, 100, 250, 250, 1000, 20'000})
                          : kind > Kind::sleep ? draw_.between(1, walsenders_)
                                               : 0;
      list.push_back({kind, number});
    }
  }

 private:
  Draw& draw_;
  Size walsenders_;
  std::vector<std::pair<Kind, Size>> rates_;
};

std::string draw_chores(Draw& draw, const Features& features, const sim::Settings& settings,
                        const model::Geometry& geometry, std::vector<std::string> changed_places) {
  properties::Ambition ambition;
  ambition.largest_record = draw.one_of({3, 8, 40}) * model::XLOG_BLCKSZ;
  ambition.more_long_hauls = draw.between(1, 3);
  const Size count = draw.between(20, 80);
  Interludes interludes(draw, settings);
  std::vector<Chores> lists(settings.count("inserters"));
  Events events(draw, features, settings, count, std::move(changed_places));
  Size turn = 0;
  for (const auto& [operation, aim] :
       properties::draw_operations(draw, geometry, count, ambition)) {
    if (!events.is_in_hang()) turn = draw.between(0, lists.size() - 1);
    Chores& list = lists[turn];
    list.push_back({.operation = operation, .aim = aim});
    events.add_to(list);
    if (!events.is_in_hang()) interludes.add_to(list);
  }
  return model::workload_text(lists);
}

void generate(sim::Draft& draft, std::uint64_t seed) {
  Draw draw(seed);
  const model::Geometry geometry{draft.settings().count("wal_segment_size")};
  draw_clients(draw, draft);
  draw_server(draw, draft, geometry);
  const auto& platform = dynamic_cast<const ServerPlatform&>(*draft.experiment().platform);
  const Features features = draw_features(draw, draft, platform.major);
  const auto changed_places = [&](Size count) {
    if (platform.focus.lines.empty() || draw.once_in(4)) return std::vector<std::string>{};
    return platform.draw_changed_places(count, draw.bits());
  };
  if (draft.is_open("workload")) {
    draft.set("workload", draw_chores(draw, features, draft.settings(), geometry,
                                      changed_places(kMostChangedPlaces)));
  }
  const Size count = draw.one_of({0, 8, 16, 32});
  if (!draft.is_open("breakpoints")) return;
  std::vector<std::string> places;
  if (count > 0) places = platform.draw_breakpoints(count, draw.bits());
  for (std::string& place : changed_places(draw.between(1, kMostChangedPlaces))) {
    if (std::ranges::count(places, place) == 0) places.push_back(std::move(place));
  }
  draft.set("breakpoints", sim::join(places, " "));
}

void simplify_chore(Chore chore, sim::FunctionRef<bool(const Chore&)> offer) {
  if (chore.is_crash_at_place()) offer({.kind = chore.kind, .node = chore.node});
  if (chore.kind == Kind::abort) offer({.operation = chore.operation, .aim = chore.aim});
  if (chore.kind != Kind::operation) return;
  if (chore.aim && !offer({.operation = chore.operation})) return;
  properties::simplify_operation(chore.operation, [&](const model::Operation& plainer) {
    // To a server, a commit is the plainer of the two.
    return (plainer.action == chore.operation.action || plainer.action == model::Action::commit) &&
           offer({.operation = plainer});
  });
}

void drop_breakpoints(const sim::Draft& draft, sim::Offer offer) {
  std::vector<std::string> kept = Setup(draft.experiment()).breakpoints;
  for (Size length = std::bit_ceil(kept.size()); length > 0; length /= 2) {
    for (Size first = 0; first < kept.size();) {
      std::vector<std::string> fewer = kept;
      const auto place = [&](Size i) {
        return fewer.begin() + static_cast<std::ptrdiff_t>(std::min(i, fewer.size()));
      };
      fewer.erase(place(first), place(first + length));
      if (offer({{"breakpoints", sim::join(fewer, " ")}})) {
        kept = std::move(fewer);
      } else {
        first += length;
      }
    }
  }
}

void simplify(const sim::Draft& draft, sim::Offer offer) {
  for (const char* role : {"readers", "walsenders"}) properties::lower(draft, offer, role, 0);
  drop_breakpoints(draft, offer);
  properties::simplify_lists<Chore>(draft, offer, simplify_chore);
  if (draft.settings().text("sender") == "mixed" && !offer({{"sender", "logical"}})) {
    offer({{"sender", "physical"}});
  }
  offer({{"replies", "on"}});
  simplify_features(draft, offer);
  for (const char* name : kDrawnForServer) offer({{name, ""}});
}

std::vector<std::string> varied() {
  std::vector<std::string> names = {"inserters", "walsenders", "sender",     "readers",
                                    "replies",   "workload",   "breakpoints"};
  names.insert(names.end(), kDrawnForServer.begin(), kDrawnForServer.end());
  names.insert(names.end(), kDrawnForFeatures.begin(), kDrawnForFeatures.end());
  return names;
}

const sim::Register<sim::Generator> generator{
    {std::string(kRealModel), std::string(kRealModel), varied(), generate, simplify}};

}  // namespace
}  // namespace walsim::real
