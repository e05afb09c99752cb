#include "model/systems/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "model/patches/read_paths.hpp"
#include "model/systems/servers.hpp"
#include "sim/process/execution.hpp"

namespace walsim::model {
namespace {

using Directory = sim::Directory<WalFileName>;

struct Reader {
  Reader(Backend& session, std::string_view read_path)
      : me(session.server, session.proc),
        state(me, {&read_local_xlog_page_no_wait, &wal_segment_open}),
        path(sim::Registry<ReadPath>::named(read_path)) {}

  Backend me;
  XLogReaderState state;
  const ReadPath& path;
  Size next_record = 0;
};

WalPositions positions(const Server& server) {
  const XLogCtlData& XLogCtl = server.XLogCtl;
  WalPositions wal{server.config.geometry.XLogBytePosToRecPtr(XLogCtl.Insert.get().CurrBytePos),
                   XLogCtl.logWriteResult.get(), XLogCtl.logFlushResult.get(), std::nullopt};
  for (Size i = 0; i < XLogCtl.xlblocks.size(); ++i) {
    const Lsn end = XLogCtl.xlblocks[i].get();
    const Lsn page = end - XLOG_BLCKSZ;
    if (end.valid() && page < wal.ring_oldest.value_or(wal.flush)) wal.ring_oldest = page;
  }
  return wal;
}

FileChanges changes(const Geometry& geometry, const Directory& before, const Directory& after) {
  FileChanges files;
  for (const auto& [name, inode] : before.entries) {
    if (after.find(name) == inode) continue;
    const auto now =
        std::find_if(after.entries.begin(), after.entries.end(),
                     [file = inode](const auto& other) { return other.second == file; });
    const SegNo segno = geometry.XLogFromFileName(name);
    if (now == after.entries.end()) {
      files.removed.push_back(segno);
    } else {
      files.renamed.emplace_back(segno, geometry.XLogFromFileName(now->first));
    }
  }
  for (const auto& [name, inode] : after.entries) {
    const bool is_new = static_cast<std::uint32_t>(inode) >= before.inodes_used;
    if (is_new) files.created.push_back(geometry.XLogFromFileName(name));
  }
  return files;
}

// The one process, and the monitors that take down what it does.
class ScriptSession {
 public:
  ScriptSession(Server& server, const Script& script) : server_(server), script_(script) {
    sim::System& system = server.system;
    system.on<RecordReserved>([this](const auto& event) { log(event.record, event.end); });
    system.on<FileOpened>([this](const auto& /*event*/) { ++reading_.opens; });
    system.on<FileClosed>([this](const auto& /*event*/) { ++reading_.closes; });
    system.on<FileRead>([this](const FileRead& event) {
      ++reading_.file_reads;
      reading_.file_bytes += event.count;
    });
    system.on<RingRead>([this](const RingRead& event) {
      if (event.count > 0) ++reading_.buffer_hits;
      reading_.buffer_bytes += event.count;
    });
    system.replace(ReadDir, [](Backend& me, const std::vector<WalFileName>& entries) {
      return me.server.system.find<ScriptSession>()->next_entry(entries);
    });
    system.replace(read_page, [](XLogReaderState& state, const PageRequest& request) {
      return sim::global<Reader>().path.read(state, request);
    });
  }

  void main(Backend& me) {
    Backend checkpointer_backend(server_, me.proc);
    Checkpointer checkpointer(checkpointer_backend);
    for (const XLogRecord& record : server_.initial_records) {
      log(record, record.inserted_at + MAXALIGN(record.xl_tot_len));
    }
    result_.start = finish_operation();

    std::deque<Reader> readers;
    for (const std::string_view path : kScriptReadPaths) readers.emplace_back(me, path);
    begin(readers, 0);
    for (const ScriptOp& op : script_.ops) {
      current_ = {};
      perform(op, me, checkpointer, readers);
      result_.ops.push_back(finish_operation());
    }
  }

  [[nodiscard]] const ScriptResult& result() const { return result_; }

 private:
  void perform(const ScriptOp& op, Backend& me, Checkpointer& checkpointer,
               std::deque<Reader>& readers) {
    switch (op.kind) {
      case ScriptOp::Kind::insert:
        XLogInsert(me, RecordKind::MESSAGE, op.amount);
        break;
      case ScriptOp::Kind::flush:
        XLogFlush(me, log_.back().end);
        break;
      case ScriptOp::Kind::switch_segment:
        current_.lsn = RequestXLogSwitch(me);
        break;
      case ScriptOp::Kind::checkpoint:
        CreateCheckPoint(checkpointer, false);
        break;
      case ScriptOp::Kind::begin:
        begin(readers, op.amount);
        break;
      case ScriptOp::Kind::read:
        for (Reader& reader : readers) current_.reads.push_back(read(reader, op.amount));
        break;
    }
  }

  void begin(std::deque<Reader>& readers, Size k) {
    if (k >= log_.size()) {
      throw sim::InputError(fmt::format("ops[{}].k is {}, but the last record by then is {}",
                                        result_.ops.size(), k, log_.size() - 1));
    }
    current_.lsn = log_[k].start;
    for (Reader& reader : readers) {
      XLogBeginRead(reader.state, log_[k].start);
      reader.next_record = k;
    }
  }

  ReadResult read(Reader& reader, Size n) {
    using Outcome = ReadResult::Outcome;
    XLogReaderState& state = reader.state;
    const sim::Global global(reader);
    reading_ = {.first = reader.next_record};
    const std::optional<Error> raised = PG_TRY([&] {
      while (reading_.records_read < n && XLogReadRecord(state)) ++reading_.records_read;
    });
    reader.next_record += reading_.records_read;

    if (raised) {
      reading_.outcome = Outcome::raised;
      reading_.error = raised->message;
    } else if (reading_.records_read < n) {
      const std::string message = state.errormsg.get();
      reading_.outcome = message.empty() ? Outcome::end_of_wal : Outcome::invalid;
      if (!message.empty()) reading_.error = message;
    }
    reading_.ws_segno = state.seg.ws_segno.get();
    if (const std::optional<WalFile> file = state.seg.ws_file.get()) {
      reading_.fd_segno = server_.config.geometry.XLogFromFileName(file->opened_as);
    }
    return reading_;
  }

  // The file that got the lowest new name came first, and files that were removed came last. A file
  // that the checkpoint's own flush created shows in no rename: it filled a gap in the new names.
  [[nodiscard]] Size next_entry(const std::vector<WalFileName>& entries) const {
    const Geometry& geometry = server_.config.geometry;
    const auto is_new = [&](const WalFileName& name) { return !directory_.find(name); };
    const auto unseen = std::find_if(entries.begin(), entries.end(), is_new);
    std::vector<Rename> renamed = script_.ops[result_.ops.size()].renamed;
    std::sort(renamed.begin(), renamed.end(),
              [](const Rename& a, const Rename& b) { return a.second < b.second; });
    for (const auto& [from, to] : renamed) {
      const TimeLine tli = entries.front().tli;
      const auto entry =
          std::find(entries.begin(), entries.end(), geometry.XLogFileName(tli, from));
      if (entry == entries.end()) continue;
      const bool gap = !server_.pg_wal.directory().find(geometry.XLogFileName(tli, to - 1));
      return static_cast<Size>((gap && unseen != entries.end() ? unseen : entry) - entries.begin());
    }
    return unseen == entries.end() ? 0 : static_cast<Size>(unseen - entries.begin());
  }

  void log(const XLogRecord& record, Lsn end) {
    log_.push_back({log_.size(), record.kind, record.xl_tot_len, record.inserted_at, end});
    current_.records.push_back(log_.back());
  }

  OpResult finish_operation() {
    sim::atomic({.operation = "inspect"}, [&] {
      current_.wal = positions(server_);
      current_.files = changes(server_.config.geometry, directory_, server_.pg_wal.directory());
      directory_ = server_.pg_wal.directory();
    });
    return current_;
  }

  Server& server_;
  const Script& script_;
  std::vector<LoggedRecord> log_;
  Directory directory_;  // as the last operation left it
  ReadResult reading_;
  OpResult current_;
  ScriptResult result_;
};

}  // namespace

Script::Script() : settings({"server"}) {
  settings.set("segment_pages", "1MB");
  settings.set("wal_buffers", "1MB");
  settings.set("min_wal_size", "128MB");
}

ScriptResult run_script(const Script& script) {
  sim::System system;
  Server& server =
      make_server(system, script.settings, {script.first_segment, script.first_records});
  apply_patches(server, script.settings);
  auto& session = system.make<ScriptSession>(server, script);
  server.spawn("backend", [&](Backend& me) { session.main(me); });

  sim::Execution execution(system);
  execution.start();
  const sim::ProcessId backend = system.processes().front();
  while (execution.step(backend) == sim::Readiness::ready) continue;
  if (session.result().ops.size() != script.ops.size()) {
    throw sim::ModelError(fmt::format("the model stopped in ops[{}]", session.result().ops.size()));
  }
  return session.result();
}

}  // namespace walsim::model
