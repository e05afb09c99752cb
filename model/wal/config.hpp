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

// xl_tot_len of a checkpoint's first and last records, up to 18.
inline constexpr std::uint32_t kRedoRecordSize = 30;
inline constexpr std::uint32_t kCheckpointRecordSize = 114;

// What the operating system and the clients may do, at any opportunity.
struct Faults {
  bool short_io = false;
  bool interrupts = false;
  bool failed_opens = false;
  bool consumer_stalls = false;
  bool consumer_disconnects = false;
};

// Each server has a copy of its own, which never changes.
struct Config {
  // Reads the setting group "server". Throws InputError if the settings do not fit together.
  explicit Config(const sim::Settings& settings);

  // An LSN as this version's messages print it.
  [[nodiscard]] std::string lsn_text(Lsn lsn) const;

  // xl_tot_len of a checkpoint's first and last records, which grew in 19.
  [[nodiscard]] std::uint32_t redo_record_size() const;
  [[nodiscard]] std::uint32_t checkpoint_record_size() const;

  [[nodiscard]] Size ring_size() const { return XLOGbuffers * XLOG_BLCKSZ; }  // in bytes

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
  std::optional<Size> max_wal_senders;  // none: 10, or as many as there are

  Faults faults;
};

}  // namespace walsim::model
