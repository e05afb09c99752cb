#include "model/studies/counters.hpp"

#include <algorithm>
#include <optional>

namespace walsim::model {

Counters::Counters(const Server& primary, Machine& machine)
    : primary_(primary),
      machine_(machine),
      senders_(primary.WalSndCtl.walsnds.size()),
      sender_by_process_(primary.system.processes().size()),
      flushed_(primary.start_lsn) {
  for (Size i = 0; i < senders_.size(); ++i) {
    sender_by_process_[index(primary.WalSndCtl.walsnds[i].proc->id)] = &senders_[i];
    senders_[i].logical = primary.WalSndCtl.walsnds[i].kind == ReplicationKind::logical;
  }
  count_writing();
  count_reading();
  count_wakeups();
  time_sending();
}

void Counters::count_writing() {
  primary_.system.on<RecordReserved>([this](const RecordReserved& event) {
    ++wal_records_;
    if (event.record.kind == RecordKind::FPI_FOR_HINT) ++wal_fpi_;
    wal_bytes_ += event.record.xl_tot_len;
  });
  primary_.system.on<fact::WalWritten>([this](const fact::WalWritten& event) {
    ++writes_;
    write_bytes_ += event.count;
    if (machine_.is_inside(sim::self(), "AdvanceXLInsertBuffer")) ++wal_buffers_full_;
  });
}

void Counters::count_reading() {
  sim::System& system = primary_.system;
  system.on<FileRead>([this](const FileRead& event) {
    if (sender(sim::self()) == nullptr) return;
    ++file_reads_;
    file_bytes_ += event.count;
  });
  system.on<RingRead>([this](const RingRead& event) {
    if (sender(sim::self()) == nullptr || event.count == 0) return;
    ++buffer_hits_;
    buffer_bytes_ += event.count;
  });
  system.on<FileOpened>([this](const FileOpened&) { opens_ += sender(sim::self()) ? 1 : 0; });
  system.on<FileClosed>([this](const FileClosed&) { closes_ += sender(sim::self()) ? 1 : 0; });
}

// A wakeup was idle if the walsender goes back to sleep for the same WAL, and has had no reply.
void Counters::count_wakeups() {
  primary_.system.on<WalSenderCaughtUp>([this](const WalSenderCaughtUp& event) {
    Sender* me = sender(sim::self());
    if (me == nullptr) return;
    ++sleeps_;
    if (std::exchange(me->sleeps_for, event.wanted) == event.wanted) ++idle_wakeups_;
  });
  machine_.on_call("ProcessStandbyReplyMessage", [this](sim::ProcessId id) {
    if (Sender* me = sender(id)) me->sleeps_for = {};
  });
}

// A logical walsender sends only whole records, so a flush that ends inside one gives it only those
// before it. WAL that was sent before its flush counts as sent at once.
void Counters::note_flush(Lsn flushed) {
  std::optional<Lsn> last_record_end;
  auto& ends = unflushed_record_ends_;
  for (; !ends.empty() && ends.front() <= flushed; ends.pop_front()) last_record_end = ends.front();
  for (Sender& each : senders_) {
    const std::optional<Lsn> sendable = each.logical ? last_record_end : flushed;
    if (!sendable) continue;
    if (each.sent >= *sendable) {
      flush_to_send_.add({});
    } else {
      each.unsent_flushes.emplace_back(*sendable, machine_.elapsed());
    }
  }
}

void Counters::time_sending() {
  primary_.system.on<RecordReserved>(
      [this](const RecordReserved& event) { unflushed_record_ends_.push_back(event.end); });
  primary_.system.on<PositionPublished>([this](const PositionPublished&) {
    const Lsn flushed = primary_.XLogCtl.logFlushResult.get();
    if (std::exchange(flushed_, flushed) != flushed) note_flush(flushed);
  });
  primary_.system.on<WalSent>([this](const WalSent& event) {
    Sender* me = sender(sim::self());
    if (me == nullptr) return;
    machine_.note_progress();
    me->sent = event.end;
    auto& flushes = me->unsent_flushes;
    for (; !flushes.empty() && flushes.front().first <= event.end; flushes.pop_front()) {
      flush_to_send_.add(machine_.elapsed() - flushes.front().second);
    }
  });
}

bool Counters::all_have_sent(Lsn lsn) const {
  return std::all_of(senders_.begin(), senders_.end(),
                     [&](const Sender& each) { return each.sent >= lsn; });
}

void Counters::add_metrics(Metrics& metrics) const {
  add_count(metrics, "wal_records", wal_records_);
  add_count(metrics, "wal_fpi", wal_fpi_);
  add_count(metrics, "wal_bytes", wal_bytes_);
  add_count(metrics, "wal_buffers_full", wal_buffers_full_);
  add_count(metrics, "writes", writes_);
  add_count(metrics, "write_bytes", write_bytes_);
  add_count(metrics, "file_reads", file_reads_);
  add_count(metrics, "file_bytes", file_bytes_);
  add_count(metrics, "buffer_hits", buffer_hits_);
  add_count(metrics, "buffer_bytes", buffer_bytes_);
  add_count(metrics, "opens", opens_);
  add_count(metrics, "closes", closes_);
  add_count(metrics, "walsender_sleeps", sleeps_);
  add_count(metrics, "idle_wakeups", idle_wakeups_);
  if (const auto all_bytes = static_cast<double>(file_bytes_ + buffer_bytes_); all_bytes > 0) {
    metrics.push_back({"file_bytes_percent", 100 * static_cast<double>(file_bytes_) / all_bytes});
  }
  add_latencies(metrics, "flush_to_send", flush_to_send_);
}

}  // namespace walsim::model
