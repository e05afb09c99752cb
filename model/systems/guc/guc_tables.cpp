#include "model/systems/guc/guc_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace walsim::model::guc {
namespace {

using sim::InputError;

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

}  // namespace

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

}  // namespace walsim::model::guc
