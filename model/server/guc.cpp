#include "model/server/guc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "model/format/lsn.hpp"
#include "sim/config/experiment.hpp"

namespace walsim::model {
namespace guc {
namespace {

using sim::InputError;
using sim::Settings;

// Values, as a server reads them.

constexpr std::int64_t kLargestInt = std::numeric_limits<std::int32_t>::max();
constexpr std::int64_t kLargestUnit = std::int64_t{1} << 40U;

// What a bare number counts.
struct Unit {
  enum class Of : std::uint8_t { things, bytes, microseconds } of = Of::things;
  double size = 1;
};

constexpr Unit kCount;
constexpr Unit kBytes{Unit::Of::bytes, 1};
constexpr Unit kKilobytes{Unit::Of::bytes, 1024};
constexpr Unit kBlocks{Unit::Of::bytes, XLOG_BLCKSZ};
constexpr Unit kMegabytes{Unit::Of::bytes, 1024 * 1024};
constexpr Unit kMicroseconds{Unit::Of::microseconds, 1};
constexpr Unit kMilliseconds{Unit::Of::microseconds, 1e3};
constexpr Unit kSeconds{Unit::Of::microseconds, 1e6};
constexpr Unit kMinutes{Unit::Of::microseconds, 60e6};
constexpr double kMicrosecondsInDay = 86'400e6;

double size_of_suffix(const std::string& suffix, Unit unit, std::string_view text) {
  const bool is_time = unit.of == Unit::Of::microseconds;
  if (is_time && suffix == "d") return kMicrosecondsInDay;
  if (std::ranges::all_of(suffix, [](unsigned char c) { return std::isalpha(c) != 0; })) {
    try {
      const sim::SettingType type = (is_time ? sim::time_in : sim::size_in)(1, 1, kLargestUnit);
      return static_cast<double>(std::get<std::int64_t>(type.parse("1" + suffix)));
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it quotes the wrong text
    }
  }
  throw InputError(fmt::format("\"{:.80}\" has none of the units {}", text,
                               is_time ? "us, ms, s, min, h, d" : "B, kB, MB, GB, TB"));
}

// In `unit`, and not yet rounded.
double exact_amount(const std::string& text, Unit unit) {
  char* rest = nullptr;
  const double amount = std::strtod(text.c_str(), &rest);
  const std::string suffix = sim::lowercase(sim::trim(rest));
  if (rest == text.c_str() || !std::isfinite(amount) ||
      (unit.of == Unit::Of::things && !suffix.empty())) {
    throw InputError(fmt::format("\"{:.80}\" is not a number", text));
  }
  return suffix.empty() ? amount : amount * size_of_suffix(suffix, unit, text) / unit.size;
}

// A server takes any beginning of a word that only one of them has.
std::string on_or_off(const std::string& text) {
  const std::string word = sim::lowercase(text);
  const auto begins = [&](std::string_view whole) {
    return !word.empty() && whole.starts_with(word);
  };
  if (begins("true") || begins("yes")) return "on";
  if (begins("false") || begins("no") || word == "of") return "off";
  return sim::setting_text(sim::flag().parse(text));
}

struct StandbyNames {
  std::size_t awaited = 0;
  std::size_t listed = 0;
};

// A name in double quotes may hold any sign, so each becomes one plain letter.
std::string without_quoted_names(std::string_view text) {
  std::string plain;
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') quoted = !quoted;
    if (!quoted) plain += c == '"' ? 's' : c;
  }
  return quoted ? "\"" : plain;
}

// NAME, ... or [FIRST | ANY] NUMBER (NAME, ...)
StandbyNames standby_names(const std::string& text) {
  if (text.empty()) return {};
  const auto malformed = [&] {
    return InputError(fmt::format(
        "\"{:.80}\" is neither a list of names nor of the form ANY 1 (NAME, ...)", text));
  };
  const std::string plain = sim::lowercase(without_quoted_names(text));
  std::string_view list = plain;
  std::int64_t awaited = 1;
  if (const std::size_t open = list.find('('); open != std::string_view::npos) {
    std::string_view number = list.substr(0, open);
    for (const std::string_view method : {"first ", "any "}) {
      if (number.starts_with(method)) number.remove_prefix(method.size());
    }
    if (!list.ends_with(')') || number.find_first_not_of("0123456789 ") != std::string_view::npos) {
      throw malformed();
    }
    awaited = std::get<std::int64_t>(sim::number(1, kLargestInt).parse(number));
    list = list.substr(open + 1, list.size() - open - 2);
  }
  const std::vector<std::string_view> names = sim::split(list, ",");
  for (const std::string_view name : names) {
    if (name.empty() || name.find_first_of(" \t()\"") != std::string_view::npos) throw malformed();
  }
  return {static_cast<std::size_t>(awaited), names.size()};
}

// The table of parameters.

// One parameter's value, in its plainest spelling, among the other settings.
struct Use {
  [[nodiscard]] std::int64_t number() const { return std::stoll(value); }
  [[nodiscard]] bool is_above_zero(std::string_view name) const {
    return settings.has(name) && settings.number(name) > 0;
  }

  const Settings& settings;
  const GivenSettings& given;
  std::string value;
};

using Condition = std::function<bool(const Use&)>;

// Nothing, if the model's setting cannot take it as things stand.
using Conversion = std::function<std::optional<std::string>(const Use&)>;

struct Caveat {
  Condition applies;
  std::string_view instead;
};

struct Parameter {
  // Makes it stand for a setting of the model.
  [[nodiscard]] Parameter as(std::string_view setting, Conversion conversion = {}) const {
    Parameter result = *this;
    result.stands_for = setting;
    result.convert = std::move(conversion);
    return result;
  }
  [[nodiscard]] Parameter as_itself(Conversion conversion = {}) const {
    return as(name, std::move(conversion));
  }

  // Says what the model does `instead`. Of several that apply, the first is said.
  [[nodiscard]] Parameter unless(Condition applies, std::string_view instead) const {
    Parameter result = *this;
    result.caveats.push_back({std::move(applies), instead});
    return result;
  }

  std::string_view name;
  std::function<std::string(const std::string&)> parse;
  std::optional<Unit> unit{};
  std::string_view stands_for{};
  Conversion convert{};
  std::vector<Caveat> caveats{};
};

Parameter boolean(std::string_view name) { return {name, on_or_off}; }

Parameter any_text(std::string_view name) {
  return {name, [](const std::string& text) { return text; }};
}

Parameter choice(std::string_view name, std::vector<std::string> words) {
  return {name, [type = sim::one_of(std::move(words))](const std::string& text) {
            return sim::setting_text(type.parse(text));
          }};
}

Parameter amount(std::string_view name, Unit unit, std::int64_t least = 0,
                 std::int64_t most = kLargestInt) {
  const auto parse = [=](const std::string& text) {
    const double whole = std::rint(exact_amount(text, unit));
    if (whole < static_cast<double>(least) || whole > static_cast<double>(most)) {
      throw InputError(fmt::format("{:.80} is outside the range {} to {}", text, least, most));
    }
    return std::to_string(static_cast<std::int64_t>(whole));
  };
  return {name, parse, unit};
}

Parameter fraction(std::string_view name) {
  return {name, [](const std::string& text) {
            const double share = exact_amount(text, kCount);
            if (share >= 0 && share <= 1) return text;
            throw InputError(fmt::format("{:.80} is outside the range 0 to 1", text));
          }};
}

Condition is(std::string_view value) {
  return [value](const Use& use) { return use.value == value; };
}

Condition is_not(std::string_view value) { return std::not_fn(is(value)); }

// Only in a model that has this setting.
Condition where(std::string_view setting, Condition applies) {
  return [setting, applies = std::move(applies)](const Use& use) {
    return use.settings.has(setting) && applies(use);
  };
}

Condition on_a_standby(Condition applies) { return where("promote", std::move(applies)); }

std::optional<std::string> on_unless_empty(const Use& use) {
  return use.value.empty() ? "off" : "on";
}

std::optional<std::string> XLOGChooseNumBuffers(const Use& use) {
  constexpr std::int64_t kDefaultSharedBuffers = 16384;
  constexpr std::int64_t kShare = 32;
  constexpr std::int64_t kFewest = 8;
  if (use.value != "-1") return use.value;
  const auto given = use.given.find("shared_buffers");
  const std::int64_t NBuffers = given == use.given.end()
                                    ? kDefaultSharedBuffers
                                    : std::llrint(exact_amount(given->second, kBlocks));
  const std::int64_t segment = use.settings.number("segment_pages");
  return std::to_string(std::max(kFewest, std::min(NBuffers / kShare, segment)));
}

std::optional<std::string> pages_in_segment(const Use& use) {
  constexpr std::int64_t kPageBytes = XLOG_BLCKSZ;
  if (use.number() % kPageBytes == 0) return std::to_string(use.number() / kPageBytes);
  throw InputError(fmt::format("{} bytes are no whole number of 8kB pages", use.value));
}

bool has_full_slots(const Use& use) {
  return use.settings.has("slot_model") && use.settings.text("slot_model") == "full";
}

bool decodes_logically(const Use& use) {
  return use.is_above_zero("standby_walsenders") ||
         (use.is_above_zero("walsenders") && use.settings.has("sender") &&
          use.settings.text("sender") != "physical");
}

// Parameters are applied in this order, so each comes after those that it depends on.
std::vector<Parameter> wal_parameters() {
  return {
      amount("wal_segment_size", kBytes, XLOG_BLCKSZ, std::int64_t{1} << 30U)
          .as("segment_pages", pages_in_segment),
      amount("shared_buffers", kBlocks, 16),
      amount("wal_buffers", kBlocks, -1).as_itself(XLOGChooseNumBuffers),
      amount("wal_block_size", kCount, 1).unless(is_not("8192"), "a page of WAL has 8 kB"),
      choice("wal_level", {"minimal", "replica", "logical", "archive", "hot_standby"})
          .unless(is("minimal"), "walsenders and standbys run all the same")
          .unless([](const Use& use) { return use.value != "logical" && decodes_logically(use); },
                  "logical walsenders run all the same"),
      boolean("fsync").unless(is("off"), "the model makes every fsync, as with fsync=on"),
      choice("synchronous_commit", {"on", "off", "local", "remote_write", "remote_apply"})
          .as_itself(),
      choice("wal_sync_method",
             {"fdatasync", "fsync", "fsync_writethrough", "open_datasync", "open_sync"})
          .unless([](const Use& use) { return use.value.starts_with("open_"); },
                  "a write is durable only after a separate fsync"),
      boolean("full_page_writes")
          .unless(where("data_checksums", is("off")), "page images are logged all the same"),
      boolean("wal_log_hints")
          .unless(where("data_checksums",
                        [](const Use& use) {
                          return use.value == "on" && !use.settings.flag("data_checksums");
                        }),
                  "only data_checksums makes hints log page images"),
      boolean("data_checksums").as_itself(),
      choice("wal_compression", {"on", "off", "pglz", "lz4", "zstd"}),
      boolean("wal_init_zero").unless(is("off"), "a new segment is filled with zeros"),
      boolean("wal_recycle").as_itself(),
      amount("wal_writer_delay", kMilliseconds, 1, 10'000).as_itself(),
      amount("wal_writer_flush_after", kBlocks).as_itself(),
      amount("wal_skip_threshold", kKilobytes),
      amount("commit_delay", kMicroseconds, 0, 100'000).as_itself(),
      amount("commit_siblings", kCount, 0, 1000)
          .unless(
              [](const Use& use) { return use.value != "0" && use.is_above_zero("commit_delay"); },
              "every flush pauses for commit_delay, as with commit_siblings=0"),
      any_text("debug_io_direct"),
      any_text("wal_consistency_checking"),
      boolean("wal_debug"),
      boolean("track_wal_io_timing"),
      amount("checkpoint_timeout", kSeconds, 30, 86'400),
      fraction("checkpoint_completion_target"),
      amount("checkpoint_flush_after", kBlocks, 0, 256),
      amount("checkpoint_warning", kSeconds),
      boolean("log_checkpoints"),
      amount("max_wal_size", kMegabytes, 2).as_itself(),
      amount("min_wal_size", kMegabytes, 2).as_itself(),
      boolean("summarize_wal").unless(is("on"), "no summarizer holds WAL back"),
      amount("wal_summary_keep_time", kMinutes),
  };
}

std::vector<Parameter> recovery_parameters() {
  constexpr std::string_view kNoTarget = "recovery goes on to the end of WAL";
  return {
      choice("archive_mode", {"on", "off", "always"})
          .as_itself([](const Use& use) { return use.value == "off" ? "off" : "on"; })
          .unless(on_a_standby(is("always")), "it counts as on, and no archiver holds WAL back")
          .unless([](const Use& use) { return use.value != "off" && !use.settings.has("promote"); },
                  "no archiver holds WAL back"),
      any_text("archive_command").unless(is_not(""), "nothing is archived"),
      any_text("archive_library").unless(is_not(""), "nothing is archived"),
      amount("archive_timeout", kSeconds)
          .unless(is_not("0"), "only the workload switches segments"),
      any_text("restore_command").unless(is_not(""), "no WAL comes from an archive"),
      any_text("archive_cleanup_command"),
      any_text("recovery_end_command"),
      any_text("recovery_target").unless(is_not(""), kNoTarget),
      any_text("recovery_target_lsn").unless(is_not(""), kNoTarget),
      any_text("recovery_target_name").unless(is_not(""), kNoTarget),
      any_text("recovery_target_time").unless(is_not(""), kNoTarget),
      any_text("recovery_target_xid").unless(is_not(""), kNoTarget),
      any_text("recovery_target_timeline")
          .unless(on_a_standby(is_not("latest")), "the standby follows the latest timeline"),
      boolean("recovery_target_inclusive"),
      choice("recovery_target_action", {"pause", "promote", "shutdown"}),
      choice("recovery_prefetch", {"on", "off", "try"}),
      amount("wal_decode_buffer_size", kBytes, 65'536),
      choice("recovery_init_sync_method", {"fsync", "syncfs"}),
      boolean("restart_after_crash")
          .unless(where("after_recovery", is("off")), "recovery follows every crash"),
      boolean("data_sync_retry"),
      boolean("ignore_invalid_pages"),
      boolean("log_recovery_conflict_waits"),
  };
}

std::vector<Parameter> sending_parameters() {
  const auto checked_names = [](const std::string& text) {
    standby_names(text);
    return text;
  };
  return {
      amount("max_wal_senders", kCount).as_itself(),
      amount("max_replication_slots", kCount)
          .unless([](const Use& use) { return use.value == "0" && use.settings.has("walsenders"); },
                  "there are as many slots as the scenario needs"),
      amount("max_repack_replication_slots", kCount),
      amount("wal_keep_size", kMegabytes).as_itself(),
      amount("max_slot_wal_keep_size", kMegabytes, -1)
          .as_itself([](const Use& use) {
            return has_full_slots(use) || use.value == "-1" ? std::optional(use.value)
                                                            : std::nullopt;
          })
          .unless([](const Use& use) { return use.value != "-1" && !has_full_slots(use); },
                  "no slot is invalidated, which takes slot_model=full"),
      amount("idle_replication_slot_timeout", kSeconds)
          .unless(is_not("0"), "no slot is invalidated for being idle"),
      amount("wal_sender_timeout", kMilliseconds).as_itself(),
      amount("wal_sender_shutdown_timeout", kMilliseconds, -1),
      boolean("track_commit_timestamp"),
      boolean("log_replication_commands"),
      any_text("output_plugin_libraries"),
      amount("logical_decoding_work_mem", kKilobytes, 64),
      choice("debug_logical_replication_streaming", {"buffered", "immediate"}),
      Parameter{"synchronous_standby_names", checked_names}
          .as("synchronous_standby", on_unless_empty)
          .unless(
              [](const Use& use) {
                return !use.value.empty() && !use.settings.has("synchronous_standby");
              },
              "no commit waits for a standby, which takes the model replication")
          .unless([](const Use& use) { return standby_names(use.value).awaited > 1; },
                  "there is one standby, and commits wait for it alone")
          .unless([](const Use& use) { return standby_names(use.value).listed > 1; },
                  "there is one standby, and no other can answer in its place"),
      any_text("synchronized_standby_slots")
          .unless(is_not(""), "logical walsenders wait for no standby"),
      amount("vacuum_defer_cleanup_age", kCount),
  };
}

std::vector<Parameter> receiving_parameters() {
  return {
      any_text("primary_conninfo"),
      any_text("primary_slot_name").as("standby_slot", on_unless_empty),
      any_text("promote_trigger_file"),
      boolean("hot_standby")
          .unless(on_a_standby(is("off")), "the standby's readers and walsenders run all the same"),
      boolean("hot_standby_feedback"),
      amount("max_standby_archive_delay", kMilliseconds, -1),
      amount("max_standby_streaming_delay", kMilliseconds, -1),
      boolean("wal_receiver_create_temp_slot")
          .unless(on_a_standby(is("on")), "only primary_slot_name gives the standby a slot"),
      amount("wal_receiver_status_interval", kSeconds)
          .unless(on_a_standby(is("0")), "the standby reports its progress all the same"),
      amount("wal_receiver_timeout", kMilliseconds),
      amount("wal_retrieve_retry_interval", kMilliseconds, 1),
      amount("recovery_min_apply_delay", kMilliseconds)
          .unless(on_a_standby(is_not("0")), "the standby may replay a commit at once"),
      boolean("sync_replication_slots")
          .unless(on_a_standby(is("on")), "no slot is copied to the standby"),
      amount("max_active_replication_origins", kCount),
      amount("max_logical_replication_workers", kCount),
      amount("max_sync_workers_per_subscription", kCount),
      amount("max_parallel_apply_workers_per_subscription", kCount),
  };
}

const std::vector<Parameter>& parameters() {
  static const std::vector<Parameter> all = [] {
    std::vector<Parameter> list;
    for (const auto part :
         {wal_parameters, recovery_parameters, sending_parameters, receiving_parameters}) {
      std::ranges::move(part(), std::back_inserter(list));
    }
    return list;
  }();
  return all;
}

// Applying them.

// A user's patch may bring a setting, such as wal_level, that the model then has a use for.
bool goes_by_the_table(const Parameter& parameter, const Settings& settings) {
  return parameter.stands_for == parameter.name || !settings.has(parameter.name);
}

// The model's own spellings, such as max_wal_senders = auto.
std::optional<std::string> as_the_model_reads(const Parameter& parameter, const Settings& settings,
                                              const std::string& text) {
  if (!settings.has(parameter.name)) return std::nullopt;
  try {
    return sim::setting_text(settings.entries().at(parameter.name).setting->type.parse(text));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// False if the model has no use for it.
bool hand_to_model(const Parameter& parameter, const Use& use, Settings& settings) {
  if (!settings.has(parameter.stands_for)) return false;
  const auto value = parameter.convert ? parameter.convert(use) : use.value;
  const sim::Setting& setting = *settings.entries().at(parameter.stands_for).setting;
  settings.set(setting.name, value.value_or(setting.default_text));
  return value.has_value();
}

void take(const Parameter& parameter, const GivenSettings& given, Settings& settings,
          SettingsTaken& taken) {
  const std::string name(parameter.name);
  const std::string& text = given.at(name);
  const std::optional<std::string> own = as_the_model_reads(parameter, settings, text);
  const Use use{settings, given, own ? *own : parameter.parse(text)};
  const bool used = hand_to_model(parameter, use, settings);
  if (used) {
    taken.chosen.emplace(parameter.stands_for);
  } else {
    taken.ignored.insert(name);
  }
  if (used && name == "wal_buffers" && use.value == "-1") taken.ignored.erase("shared_buffers");

  const auto caveat = std::ranges::find_if(parameter.caveats,
                                           [&](const Caveat& each) { return each.applies(use); });
  const bool plain = text.find_first_of(" ,") == std::string::npos;
  const std::string typed = fmt::format("{0}={1}{2:.80}{1}", name, plain ? "" : "'", text);
  if (caveat != parameter.caveats.end()) {
    taken.caveats.push_back(fmt::format("{} is not modelled: {}", typed, caveat->instead));
  } else if (used && !own && parameter.unit &&
             exact_amount(text, *parameter.unit) != static_cast<double>(use.number())) {
    taken.caveats.push_back(fmt::format("{} is rounded to {}, as a server does", typed, use.value));
  }
}

// A server with segments too large for the default limits gets them from initdb.
void fit_wal_sizes(const GivenSettings& given, Settings& settings, SettingsTaken& taken) {
  constexpr std::int64_t kPagesInMegabyte = 1024 * 1024 / XLOG_BLCKSZ;
  if (!given.contains("wal_segment_size")) return;
  for (const auto& [name, segments] : {std::pair{"min_wal_size", 5}, {"max_wal_size", 64}}) {
    if (given.contains(name) || !settings.has(name)) continue;
    const std::int64_t pages = settings.number("segment_pages");
    if (settings.number(name) * kPagesInMegabyte >= 2 * pages) continue;
    settings.set(name, std::to_string(segments * pages / kPagesInMegabyte));
    taken.chosen.insert(name);
  }
}

SettingsTaken take_all(const GivenSettings& given, Settings& settings) {
  SettingsTaken taken;
  for (const Parameter& parameter : parameters()) {
    if (!given.contains(std::string(parameter.name))) continue;
    try {
      take(parameter, given, settings, taken);
    } catch (const InputError& error) {
      const std::string prefix = fmt::format("{}: ", parameter.name);
      if (std::string_view(error.what()).starts_with(prefix)) throw;
      throw InputError(prefix + error.what());
    }
  }
  fit_wal_sizes(given, settings, taken);
  return taken;
}

[[noreturn]] void refuse_name(const std::string& name, const Settings& settings) {
  std::vector<std::string> models;
  for (const sim::Model& model : sim::Registry<sim::Model>::all()) {
    if (Settings(model.setting_groups).has(name)) models.push_back(model.name);
  }
  if (!models.empty()) {
    throw InputError(fmt::format("unknown setting \"{}\" here; it is for the model {}", name,
                                 sim::join(models, " or ")));
  }
  std::vector<std::string> known;
  for (const auto& entry : settings.entries()) known.emplace_back(entry.first);
  const std::string among_own = sim::unknown_name("setting", name, known);
  for (const Parameter& parameter : parameters()) known.emplace_back(parameter.name);
  const std::string among_all = sim::unknown_name("setting", name, known);
  // If no name is near, a small model lists its few settings.
  throw InputError(among_all.ends_with('?') ? among_all : among_own);
}

}  // namespace
}  // namespace guc

SettingsTaken SetConfigOption(sim::Settings& settings, GivenSettings& given, std::string_view name,
                              std::string_view text) {
  const std::string key = sim::lowercase(sim::trim(name));
  const std::vector<guc::Parameter>& table = guc::parameters();
  const auto parameter = std::ranges::find(table, key, &guc::Parameter::name);
  const bool is_own = parameter == table.end() || !guc::goes_by_the_table(*parameter, settings);
  sim::Settings new_settings = settings;
  GivenSettings new_given = given;
  if (is_own) {
    if (!settings.has(key)) guc::refuse_name(key, settings);
    new_settings.set(key, text);
    for (const guc::Parameter& each : table) {
      if (each.stands_for == key) new_given.erase(std::string(each.name));
    }
  } else {
    new_given[key] = sim::trim(text);
  }
  SettingsTaken taken = guc::take_all(new_given, new_settings);
  if (is_own) taken.chosen.insert(key);
  settings = std::move(new_settings);
  given = std::move(new_given);
  return taken;
}

bool is_postgres_setting(std::string_view name) {
  return std::ranges::count(guc::parameters(), sim::lowercase(name), &guc::Parameter::name) > 0;
}

}  // namespace walsim::model
