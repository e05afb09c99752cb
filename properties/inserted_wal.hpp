// A ghost copy of the log: what was inserted where, against which readers are judged.
#pragma once

#include <vector>

#include "model/wal/facts.hpp"

namespace walsim::properties {

// The system owns it, and only monitors read it. A pointer to a record lasts until the log changes.
class InsertedWal {
 public:
  // The system's one copy, which follows the insertions on its first server. Recovery cuts it back
  // to what was replayed.
  static const InsertedWal& of(sim::System& system);

  explicit InsertedWal(model::ServerView& server);

  // The record that starts at `lsn`, and the first that starts there or later; or null.
  [[nodiscard]] const model::XLogRecord* record_at(model::Lsn lsn) const;
  [[nodiscard]] const model::XLogRecord* first_record_from(model::Lsn lsn) const;

  // The last record that lies wholly before `end`, or null.
  [[nodiscard]] const model::XLogRecord* last_record_before(model::Lsn end) const;

  // Cuts a range on one page short where the padding behind a switch begins. A standby may go on to
  // the next segment without that, and keep older bytes there.
  [[nodiscard]] model::Lsn without_padding(model::Lsn start, model::Lsn end) const;

  // Where the log leaves `tli` for a later timeline; invalid if it does not.
  [[nodiscard]] model::Lsn end_of_timeline(model::TimeLine tli) const;

  // What a page holds once every record on it has been copied in. This is worked out from the
  // records alone, and shares no code with the inserters.
  [[nodiscard]] model::Page page(model::Lsn pageaddr) const;

 private:
  void forget_what_was_lost(const model::fact::WalResumed& resumed);
  void keep_padding(model::Lsn redone);
  void add_remains(model::Page& page, model::Lsn pageaddr) const;

  const model::ServerView& server_;
  sim::Cell<std::vector<model::XLogRecord>> records_;  // in the order of the log
  sim::Cell<model::TimeLineHistory> history_;

  // The first parts of records that a crash broke, as recovery found them: they may be torn.
  sim::Cell<std::vector<model::WalImage>> remains_;

  // What lay between a switch and its segment's end when recovery ended there. The crash may have
  // come before the zeros were written, and nobody writes them later.
  sim::Cell<std::vector<model::WalImage>> padding_;
};

}  // namespace walsim::properties
