// A stand-in for a standby's primary: it streams WAL that was laid out beforehand.
#pragma once

#include <map>

#include "model/postgres/postgres.hpp"
#include "model/systems/workload.hpp"

namespace walsim::model {

// Make it with System::make(), as its process refers to it.
class ScriptedPrimary {
 public:
  // Its WAL begins as that of `standby` does.
  explicit ScriptedPrimary(const Server& standby);

  // A message ends after each commit or flush, and after the last record. Throws InputError for a
  // segment switch.
  void append(const Operations& operations);

  // Begins a record, of which only the full pages are sent. Throws InputError if there is none.
  void break_off(Size xl_tot_len);

  // Goes on as a server that was promoted behind the last whole record would.
  void switch_timeline();

  // Adds its process, once all its WAL is laid out.
  void feed(Server& standby);

  // Of the last whole record.
  [[nodiscard]] Lsn end() const { return unbroken_ ? unbroken_->end : streams_.back().end; }

 private:
  // All that is sent on one timeline.
  struct Stream {
    std::map<Lsn, Page> pages;
    std::vector<Lsn> message_ends;
    Lsn end;
  };

  void insert(RecordKind kind, Size xl_tot_len, std::uint16_t payload = 0);
  Page& page_at(Lsn lsn);
  [[nodiscard]] const Stream& stream_of(TimeLine tli) const { return streams_.at(tli.value - 1); }
  [[nodiscard]] WalMessage next_message(Lsn sentPtr, TimeLine tli) const;
  void stream(Connection& connection, StartReplicationCmd cmd);

  // Serves one connection after another. A message may come at any step, or once all is at rest.
  [[noreturn]] void serve(Connection& connection);

  const Config& config_;
  std::vector<XLogRecord> records_;
  std::vector<Stream> streams_;
  std::optional<Stream> unbroken_;  // the last stream as it was before its broken record
  TimeLineHistory history_;
  sim::Cell<bool> is_promoted_;  // as far as its standby has been told
};

}  // namespace walsim::model
