#include "real/scripts/script_session.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>

namespace walsim::real {
namespace {

using model::Lsn;
using model::RecordKind;
using model::ScriptOp;
using model::SegNo;
using model::Size;

using Listing = std::map<SegNo, ino_t>;

Listing list_segments(const Path& pg_wal) {
  Listing listing;
  for (const auto& entry : std::filesystem::directory_iterator(pg_wal)) {
    const auto name = model::parse_file_name(entry.path().filename().string());
    struct stat status {};
    if (name && lstat(entry.path().c_str(), &status) == 0)
      listing[kGeometry.XLogFromFileName(*name)] = status.st_ino;
  }
  return listing;
}

model::FileChanges changes(const Listing& before, Listing after) {
  model::FileChanges files;
  for (const auto& [segno, inode] : before) {
    const auto now = std::find_if(after.begin(), after.end(),
                                  [file = inode](const auto& each) { return each.second == file; });
    if (now == after.end()) {
      files.removed.push_back(segno);
      continue;
    }
    if (now->first != segno) files.renamed.emplace_back(segno, now->first);
    after.erase(now);
  }
  for (const auto& [segno, inode] : after) files.created.push_back(segno);
  return files;
}

RecordKind kind_named(const std::string& name) {
  for (const RecordKind kind :
       {RecordKind::MESSAGE, RecordKind::SWITCH, RecordKind::CHECKPOINT_REDO,
        RecordKind::RUNNING_XACTS, RecordKind::CHECKPOINT_ONLINE, RecordKind::CHECKPOINT_SHUTDOWN,
        RecordKind::PARAMETER_CHANGE}) {
    if (to_string(kind) == name) return kind;
  }
  throw sim::ModelError(fmt::format("the server wrote a {} record, which it lacks", name));
}

model::ReadResult::Outcome outcome_of(const Row& row) {
  using Outcome = model::ReadResult::Outcome;
  if (row.has("error")) return row.number("raised") != 0 ? Outcome::raised : Outcome::invalid;
  return row.number("at_end") != 0 ? Outcome::end_of_wal : Outcome::ok;
}

class ScriptSession {
 public:
  ScriptSession(Query query, const Path& data) : query_(query), pg_wal_(data / "pg_wal") {}

  model::ScriptResult run(const model::Script& script) {
    model::ScriptResult result;
    log_from(kGeometry.segment_start(script.first_segment) + model::SizeOfXLogLongPHD);
    result.start = finish_operation();
    begin(0);
    for (const ScriptOp& op : script.ops) {
      current_ = {};
      perform(op);
      result.ops.push_back(finish_operation());
    }
    return result;
  }

 private:
  void perform(const ScriptOp& op) {
    switch (op.kind) {
      case ScriptOp::Kind::insert:
        return log(call(fmt::format("walsim_insert({})", op.amount)));
      case ScriptOp::Kind::flush:
        call(fmt::format("walsim_flush({})", log_.back().end.value));
        return;
      case ScriptOp::Kind::switch_segment:
        current_.lsn = {query_("SELECT pg_switch_wal() - '0/0' AS lsn").at(0).number("lsn")};
        return log_from(insert_position_);
      case ScriptOp::Kind::checkpoint:
        return checkpoint();
      case ScriptOp::Kind::begin:
        return begin(op.amount);
      case ScriptOp::Kind::read:
        for (std::size_t i = 0; i < next_record_.size(); ++i) {
          current_.reads.push_back(read(i, op.amount));
        }
        return;
    }
  }

  std::vector<Row> call(const std::string& function) { return query_("SELECT * FROM " + function); }

  void checkpoint() {
    // While a file is held, a new one cannot get its inode and pass for the same file renamed.
    std::deque<FileDescriptor> held;
    for (const auto& entry : std::filesystem::directory_iterator(pg_wal_)) {
      held.emplace_back(open(entry.path().c_str(), O_PATH | O_CLOEXEC), "hold a WAL file");
    }
    query_("CHECKPOINT");
    log_from(insert_position_);
  }

  void begin(Size k) {
    if (k >= log_.size()) throw sim::ModelError(fmt::format("the server has no record {}", k));
    current_.lsn = log_[k].start;
    next_record_.fill(k);
    for (const std::string_view path : model::kScriptReadPaths) {
      call(fmt::format("walsim_begin('{}', {})", path, current_.lsn.value));
    }
  }

  model::ReadResult read(std::size_t reader, Size n) {
    const Row row =
        call(fmt::format("walsim_read('{}', {})", model::kScriptReadPaths.at(reader), n)).at(0);
    model::ReadResult result{.first = next_record_.at(reader),
                             .records_read = row.number("records_read"),
                             .outcome = outcome_of(row),
                             .buffer_hits = row.number("buffer_hits"),
                             .file_reads = row.number("file_reads"),
                             .opens = row.number("opens"),
                             .closes = row.number("closes"),
                             .buffer_bytes = row.number("buffer_bytes"),
                             .file_bytes = row.number("file_bytes"),
                             .ws_segno = {row.number("ws_segno")}};
    if (row.has("error")) result.error = row.text("error");
    if (row.has("fd_segno")) result.fd_segno = SegNo{row.number("fd_segno")};

    // An insert's length is only asked for. This is where the server shows what it wrote.
    Size bytes = 0;
    for (Size i = 0; i < result.records_read; ++i) bytes += log_.at(next_record_.at(reader)++).len;
    if (bytes != row.number("record_bytes")) {
      throw std::runtime_error("the server's records do not have the lengths that were asked for");
    }
    return result;
  }

  void log_from(Lsn start) { log(call(fmt::format("walsim_records({})", start.value))); }

  void log(const std::vector<Row>& records) {
    for (const Row& row : records) {
      log_.push_back({log_.size(), kind_named(row.text("kind")), row.number("len"),
                      Lsn{row.number("start")}, Lsn{row.number("finish")}});
      current_.records.push_back(log_.back());
    }
  }

  model::OpResult finish_operation() {
    const Row row = call("walsim_positions()").at(0);
    insert_position_ = {row.number("insert")};
    current_.wal = {insert_position_, {row.number("write")}, {row.number("flush")}, std::nullopt};
    if (row.has("ring_oldest")) current_.wal.ring_oldest = Lsn{row.number("ring_oldest")};
    const Listing now = list_segments(pg_wal_);
    current_.files = changes(listing_, now);
    listing_ = now;
    return current_;
  }

  Query query_;
  Path pg_wal_;
  std::vector<model::LoggedRecord> log_;
  std::array<Size, model::kScriptReadPaths.size()> next_record_{};
  Lsn insert_position_;
  Listing listing_;
  model::OpResult current_;
};

}  // namespace

model::ScriptResult run_session(Query query, const Path& data, const model::Script& script) {
  return ScriptSession(query, data).run(script);
}

}  // namespace walsim::real
