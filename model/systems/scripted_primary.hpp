// A stand-in for a standby's primary: it streams WAL that was laid out beforehand.
#pragma once

#include <map>

#include "model/postgres/postgres.hpp"
#include "model/systems/workload.hpp"

namespace walsim::model {

class ScriptedPrimary {
 public:
  // Its WAL begins as that of `standby` does.
  explicit ScriptedPrimary(const Server& standby);

  // A message ends after each commit or flush, and after the last record. Throws InputError for a
  // segment switch.
  void append(const Operations& operations);

  // Goes on as a server that was promoted here would.
  void switch_timeline();

  [[nodiscard]] const std::vector<XLogRecord>& records() const { return records_; }
  [[nodiscard]] Lsn end() const { return end_; }

  // Serves one connection after another. A message may come at any step, or once all is at rest.
  [[noreturn]] void serve(Connection& connection) const;

 private:
  void insert(RecordKind kind, Size xl_tot_len);
  Page& page_at(Lsn lsn);
  [[nodiscard]] WalMessage next_message(Lsn sentPtr, TimeLine tli) const;
  [[nodiscard]] Lsn end_of(TimeLine tli) const;
  void stream(Connection& connection, StartReplicationCmd cmd) const;

  Geometry geometry_;
  std::vector<XLogRecord> records_;
  std::map<Lsn, Page> pages_;
  std::vector<Lsn> message_ends_;
  Lsn end_;
  Lsn switchpoint_;
};

}  // namespace walsim::model
