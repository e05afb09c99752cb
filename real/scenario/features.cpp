#include "real/scenario/features.hpp"

#include "real/scenario/setup.hpp"

namespace walsim::real {
namespace {

using Kind = Chore::Kind;

constexpr model::Size kWriterHasRun = 450;  // milliseconds
constexpr model::Size kMostOperationsInHang = 4;
const Chore kSwitch{.operation = {model::Action::switch_segment}};
const Chore kCommit{.operation = {model::Action::commit, properties::kPlainRecord}};

void draw_standbys(properties::Draw& draw, sim::Draft& draft, const Features& features, int major) {
  draft.set("standbys",
            features.contains("failover") ? draw.one_of({1, 2, 2, 2}) : draw.one_of({1, 1, 1, 2}));
  if (draft.settings().count("standbys") == 0) return;
  const bool can_decode =
      major >= kFirstMajorToDecodeOnStandby && draft.settings().text("sender") != "physical";
  draft.set("cascade", draw.flag(3));
  draft.set("synchronous_standby",
            draft.settings().has("synchronous_standby_names") ? "off" : draw.flag(2));
  draft.set("standby_slot", draw.flag(2));
  draft.set("standby_walsenders", can_decode ? draw.one_of({0, 1}) : 0);
  draft.set("wal_keep_size", draw.one_of<const char*>({"", "", "2MB", "64MB"}));
}

}  // namespace

Features draw_features(properties::Draw& draw, sim::Draft& draft, int major) {
  Features features;
  for (const std::string& each : words_of(draft.settings().text("features"))) {
    if (features.empty() || draw.once_in(2)) features.insert(each);
  }
  if (features.empty()) return features;
  // A logical slot keeps most WAL from being recycled.
  if (draw.once_in(features.contains("stops") ? 4 : 2)) {
    draft.set("walsenders", draw.one_of({0, 0, 1}));
    draft.set("sender", "physical");
    draft.set("readers", 0);
  }
  if (features.contains("standbys")) draw_standbys(draw, draft, features, major);
  if (features.contains("archive")) {
    draft.set("archive",
              draft.settings().count("standbys") > 0 && draw.once_in(2) ? "restore" : "on");
  }
  draft.set("recycled_segments", draw.one_of({0, 1, 4, 4}));
  draft.set("filesystem", draw.one_of<const char*>({"posix", "posix", "ext4", "xfs"}));
  draft.set("sector_size", draw.one_of({512, 4096}));
  draft.set("fault_seed", draw.once_in(8) ? 0 : draw.between(1, 1'000'000));
  return features;
}

std::vector<std::string> never_drawn(const sim::Settings& settings) {
  const std::vector<std::string> features = words_of(settings.text("features"));
  const auto has = [&](const char* feature) { return std::ranges::count(features, feature) > 0; };
  std::vector<std::string> names;
  for (const std::string_view name : kDrawnForFeatures) {
    const bool is_of_disk = name == "filesystem" || name == "sector_size" || name == "fault_seed" ||
                            name == "recycled_segments";
    if (is_of_disk ? features.empty() : !has(name == "archive" ? "archive" : "standbys"))
      names.emplace_back(name);
  }
  return names;
}

void simplify_features(const sim::Draft& draft, sim::Offer offer) {
  for (const char* name : {"archive", "cascade", "synchronous_standby", "standby_slot"})
    offer({{name, "off"}});
  for (const char* name : {"standby_walsenders", "standbys", "recycled_segments"})
    properties::lower(draft, offer, name, 0);
  offer({{"wal_keep_size", ""}});
  offer({{"fault_seed", "0"}});
  offer({{"sector_size", "4kB"}});
  // The most that a failure can say is that it needs nothing that only POSIX allows.
  if (!Setup(draft.experiment()).is_disturbed()) {
    offer({{"filesystem", "posix"}});
  } else if (draft.settings().text("filesystem") == "posix" && !offer({{"filesystem", "xfs"}})) {
    offer({{"filesystem", "ext4"}});
  }
}

Events::Events(properties::Draw& draw, const Features& features, const sim::Settings& settings,
               model::Size operations, std::vector<std::string> changed_places)
    : draw_(draw),
      standbys_(settings.count("standbys")),
      operations_(operations),
      changed_places_(std::move(changed_places)) {
  if (features.empty()) return;
  // Each run leaves some kinds out, so that the others pile up.
  const auto allow = [&](bool is_on, std::initializer_list<Kind> kinds) {
    for (const Kind& kind : kinds) {
      if (is_on && (&kind == kinds.begin() || draw.once_in(2))) kinds_.push_back(kind);
    }
  };
  allow(features.contains("crashes"), {Kind::power, Kind::power, Kind::kill, Kind::hang});
  allow(features.contains("disk-faults"), {Kind::hang, Kind::fail, Kind::full, Kind::short_io});
  allow(features.contains("stops"), {Kind::stop, Kind::stop, Kind::stop});
  allow(standbys_ > 0, {Kind::drop, Kind::cut, Kind::lag, Kind::hold});
  events_left_ = kinds_.empty() ? 0 : draw.between(2, 5);
  // After the last operation, no later WAL can cover up what it leaves.
  if (features.contains("failover") && standbys_ > 0)
    failover_at_ = draw.once_in(2) ? operations : draw.between(operations / 3, operations);

  routines_ = {{Kind::checkpoint, draw.one_of({6, 12, 24})}, {Kind::resume, draw.one_of({8, 32})}};
  routines_.emplace_back(Kind::operation, draw.one_of({12, 64}));
  if (features.contains("slots"))
    routines_.insert(routines_.end(), {{Kind::slot, 10}, {Kind::advance, 12}});
  can_decode_ = settings.text("sender") != "physical";
  can_crash_ = features.contains("crashes");
  aborts_ = draw.once_in(2);
}

void Events::add_to(Chores& list) {
  if (routines_.empty()) return;
  Chore& last = list.back();
  if (aborts_ && last.operation.bytes > 0 && draw_.once_in(2))
    last = {.kind = Kind::abort,
            .operation = {model::Action::insert, last.operation.bytes},
            .aim = last.aim};
  const bool is_at_segment_edge = last.aim && last.aim->edge == properties::Edge::segment;
  if (is_at_segment_edge && !is_in_hang()) add_at_segment_edge(list);
  if (++done_ == failover_at_) {
    const model::Size heir = draw_.once_in(4) ? draw_.between(1, standbys_) : 1;
    add_rest(list);
    return list.push_back({.kind = Kind::failover, .node = heir});
  }
  if (is_in_hang()) return go_on_in_hang(list);
  if (events_left_ > 0 && draw_.between(done_, operations_) < done_ + events_left_) {
    --events_left_;
    add_event(list);
  }
  for (const auto& [kind, once_in] : routines_) {
    if (!is_in_hang() && draw_.once_in(once_in)) add_routine(list, kind);
  }
}

// Files are switched and streams begin there, so a record may be split and something may strike.
void Events::add_at_segment_edge(Chores& list) {
  if (draw_.once_in(2))
    list.back().aim->beyond = draw_.one_of<std::int64_t>({-24, -16, -8, 8, 4000});
  Chore event{Kind::drop};
  if (standbys_ > 0) event.node = draw_.between(1, standbys_);
  switch (draw_.between(0, 4)) {
    case 0:
      list.push_back(kSwitch);
      return add_rest(list);
    case 1:
      if (!kinds_.empty()) add_event(list);
      return;
    case 2:
    case 3:
      if (can_crash_ && (standbys_ == 0 || draw_.once_in(2))) {
        list.insert(list.end() - 1,
                    {Kind::power, static_cast<model::Size>(Target::segment), event.node});
      } else if (standbys_ > 0) {
        list.insert(list.end(), {{Kind::sleep, kWriterHasRun}, event, {Kind::pause}});
      }
      return;
    default:
      return;
  }
}

// With none, the next chore meets the last one's work half done.
void Events::add_rest(Chores& list) {
  if (draw_.once_in(2)) return;
  list.push_back(draw_.once_in(2) ? Chore{Kind::pause} : Chore{Kind::sleep, kWriterHasRun});
}

void Events::add_event(Chores& list) {
  Chore event{kinds_[draw_.between(0, kinds_.size() - 1)]};
  const bool is_for_standby = event.kind >= Kind::drop;
  if (const model::Size node = draw_.between(is_for_standby ? 1 : 0, standbys_)) event.node = node;
  if (event.kind == Kind::lag) event.number = draw_.one_of({1, 50, 2000});
  if (event.kind == Kind::stop) {
    event.number = static_cast<model::Size>(draw_.one_of<StopMode>(
        {StopMode::smart, StopMode::fast, StopMode::fast, StopMode::immediate}));
  }
  const bool is_crash = event.is_crash();
  if (is_crash && !changed_places_.empty() && draw_.once_in(2)) {
    event.place = changed_places_[draw_.between(0, changed_places_.size() - 1)];
    list.insert(list.end() - 1, event);
    return;
  }
  if ((is_crash && draw_.once_in(2)) || event.kind == Kind::hang || event.kind == Kind::fail)
    return add_aimed_event(list, event);
  add_rest(list);
  list.push_back(event);
}

void Events::add_aimed_event(Chores& list, Chore event) {
  const bool is_crash = event.is_crash();
  const auto target =
      is_crash
          ? draw_.one_of<Target>({Target::wal, Target::segment, Target::segment, Target::pg_wal,
                                  Target::data, Target::control, Target::slot, Target::recovery})
          : draw_.one_of<Target>({Target::wal, Target::segment, Target::pg_wal, Target::pg_wal,
                                  Target::pg_wal, Target::data, Target::data, Target::control,
                                  Target::slot});
  event.number = static_cast<model::Size>(target);
  // A checkpoint has work in pg_wal only once the WAL is in a new segment.
  if (target == Target::pg_wal && !draw_.once_in(4)) {
    list.insert(list.end(), {kSwitch, kCommit, event});
  } else {
    list.insert(list.end() - 1, event);
  }
  if (target == Target::recovery) return list.push_back({.kind = Kind::power, .node = event.node});
  if (target < Target::pg_wal) return;
  list.insert(list.end(), {{.kind = Kind::checkpoint, .node = 0}, {Kind::pause}});
  if (event.node)
    list.insert(list.end(), {{.kind = Kind::checkpoint, .node = event.node}, {Kind::pause}});
  if (event.kind != Kind::hang) return;
  hang_left_ = draw_.between(1, kMostOperationsInHang);
  hanging_node_ = event.node;
}

// More happens while a sync hangs, and a crash often comes before its end or just after.
void Events::go_on_in_hang(Chores& list) {
  for (const auto& [kind, once_in] : routines_) {
    if (kind != Kind::checkpoint && kind != Kind::resume && draw_.once_in(2))
      add_routine(list, kind);
  }
  if (--hang_left_ > 0 || !can_crash_) return;
  list.push_back(kCommit);
  if (draw_.once_in(2)) list.insert(list.end(), {{Kind::resume}, {Kind::pause}});
  list.push_back({.kind = Kind::power, .node = hanging_node_});
}

void Events::add_routine(Chores& list, Kind kind) {
  Chore chore = kind == Kind::operation ? kSwitch : Chore{kind};
  if (kind == Kind::slot && can_decode_) chore.number = draw_.between(0, 1);
  if (kind == Kind::checkpoint && draw_.once_in(3)) chore.node = 0;
  list.push_back(chore);
  if (kind == Kind::checkpoint && standbys_ > 0)
    list.push_back({.kind = kind, .node = draw_.between(1, standbys_)});
}

}  // namespace walsim::real
