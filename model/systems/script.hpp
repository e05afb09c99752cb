// Scripts: WAL operations one after another at real sizes, as a real server can be made to run
// them. They go through the same functions that the searches explore.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/wal/page.hpp"
#include "sim/config/settings.hpp"

namespace walsim::model {

// Each has a reader of its own.
inline constexpr std::array<std::string_view, 4> kScriptReadPaths{"head", "v4", "v6", "v7"};

using Rename = std::pair<SegNo, SegNo>;

struct ScriptOp {
  enum class Kind : std::uint8_t { insert, flush, switch_segment, checkpoint, begin, read };

  Kind kind = Kind::flush;
  Size amount = 0;  // insert: xl_tot_len; begin: which record; read: how many

  // checkpoint: a recording's renames, which give away the order of its directory. The model
  // works out the new names itself.
  std::vector<Rename> renamed{};
};

// By default, a fresh cluster with 1 MB segments and nothing to do.
struct Script {
  Script();

  sim::Settings settings;
  SegNo first_segment{32};
  std::vector<XLogRecord> first_records{
      {.xl_tot_len = 114, .kind = RecordKind::CHECKPOINT_SHUTDOWN},
      {.xl_tot_len = 54, .kind = RecordKind::PARAMETER_CHANGE}};
  std::vector<ScriptOp> ops;
};

struct LoggedRecord {
  Size k = 0;  // its number in the log, from 0
  RecordKind kind = RecordKind::MESSAGE;
  Size len = 0;
  Lsn start;
  Lsn end;
};

struct WalPositions {
  Lsn insert;
  Lsn write;
  Lsn flush;
  std::optional<Lsn> ring_oldest;  // the oldest page in the ring, if it starts before `flush`
};

// What one operation did to pg_wal.
struct FileChanges {
  std::vector<SegNo> created;
  std::vector<Rename> renamed;
  std::vector<SegNo> removed;
};

// What one reader did for one `read`, and the segment and file that it was left with.
struct ReadResult {
  enum class Outcome : std::uint8_t { ok, end_of_wal, invalid, raised };

  Size first = 0;  // the `k` of the record that it began with
  Size records_read = 0;
  Outcome outcome = Outcome::ok;
  std::optional<std::string> error{};
  Size buffer_hits = 0;
  Size file_reads = 0;
  Size opens = 0;
  Size closes = 0;
  Size buffer_bytes = 0;
  Size file_bytes = 0;
  SegNo ws_segno{};
  std::optional<SegNo> fd_segno{};
};

// What one operation inserted and changed, and the positions after it.
struct OpResult {
  Lsn lsn;  // begin: where the record starts; switch: what it returned
  std::vector<LoggedRecord> records;
  WalPositions wal;
  FileChanges files;
  std::vector<ReadResult> reads;  // by kScriptReadPaths
};

struct ScriptResult {
  OpResult start;  // the cluster before the first operation
  std::vector<OpResult> ops;
};

// Throws InputError if the settings do not fit together, or an operation names no record.
ScriptResult run_script(const Script& script);

}  // namespace walsim::model
