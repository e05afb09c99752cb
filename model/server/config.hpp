// A server's settings, under the names that PostgreSQL's source gives them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/wal/lsn.hpp"
#include "sim/process/context.hpp"

namespace walsim::sim {
class Settings;
}

namespace walsim::model {

struct ReadPath;
enum class SendLimit : std::uint8_t;
enum class Safeguard : std::uint8_t;

// When a walsender compares what it read with lastRemovedSegNo.
enum class RemovalCheck : std::uint8_t { after_read, before_read, never };

// How walsenders are woken, in the order of history.
enum class Wakeup : std::uint8_t { scan_on_switch, scan, cv_v1, cv, cv_recheck };

// When the WAL writer raises WalWriterSleeping, in a round that may end in hibernation.
enum class SleepFlag : std::uint8_t { before_look, after_look, never };

// When ConditionVariablePrepareToSleep() clears the latch. Since 13 it does not.
enum class LatchReset : std::uint8_t { never, before_enqueue, after_enqueue };

// What the operating system and the clients may do, at any opportunity.
struct Faults {
  bool short_io = false;
  bool interrupts = false;
  bool failed_opens = false;
  bool consumer_stalls = false;
  bool consumer_disconnects = false;
};

struct Config {
  // Reads the setting group "server". Throws InputError if the settings do not fit together.
  explicit Config(const sim::Settings& settings);

  // An LSN as this version's messages print it.
  [[nodiscard]] std::string lsn_text(Lsn lsn) const;

  Geometry geometry;
  Size XLOGbuffers;
  Size NUM_XLOGINSERT_LOCKS;
  Size MAX_SEND_SIZE;
  Size LOOPS_UNTIL_HIBERNATE;  // 0: never
  Size WalWriterFlushAfter;    // in pages
  sim::Duration WalWriterDelay;
  sim::Duration CommitDelay;
  sim::Duration wal_sender_timeout;
  Size min_wal_size;
  Size max_wal_size;
  Size wal_keep_size;
  bool wal_recycle;
  bool synchronous_commit;
  std::int64_t server_version;

  const ReadPath* read_path;
  bool physical_ring_reads;
  SendLimit send_limit;
  Safeguard omitted_safeguard;
  bool coarse_latches;
  Wakeup wakeup;
  std::optional<Size> max_wal_senders;  // none: 10, or as many as there are
  Size wakeup_step_limit;               // 0: none
  Faults faults;

  // Fixes that can be switched off.
  bool invalidate_xlblocks;
  RemovalCheck removal_check;
  bool publish_removal_first;
  bool cv_init_once;
  bool cv_sentinel;
  bool cv_quiet_cancel;
  LatchReset cv_reset_latch;
  SleepFlag wal_writer_sleep_flag;
  bool background_flush_wakes;
  bool check_prev_link;
  bool durable_rename;
  bool overwrite_contrecord;

  // Repairs that PostgreSQL does not have.
  bool wait_for_segment_install;
  bool write_past_segment_end;
};

}  // namespace walsim::model
