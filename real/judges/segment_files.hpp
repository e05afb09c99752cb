// What the server's processes do with the files of WAL segments: no-stale-fd and no-fd-leak.
#pragma once

#include "real/judges/wakeups.hpp"
#include "real/judges/written_wal.hpp"
#include "real/server/server_run.hpp"

namespace walsim::real {

// It also tells `written` and the Wakeups of the first primary's writes and syncs.
class SegmentFiles {
 public:
  // Throws InputError if the build leaves no way to judge its reads.
  SegmentFiles(ServerRun& run, Wakeups& wakeups);

  void joined(Process& process);
  void reached(Process& process, Address place);

  void calling(Process& process);

  // When the first primary begins its recovery.
  void read_back(const Node& node);

  // For when all processes wait. These have no query in progress.
  void check_for_leaks(const std::vector<const Process*>& idle);

  WrittenWal written;  // by the first primary

 private:
  // WALRead()'s arguments, which say what its caller wants, whatever it then makes of them.
  struct Request {
    sim::native::Range buffer;
    Lsn start;
  };

  [[nodiscard]] std::optional<SegNo> segment_of(const sim::native::OpenFile* file) const;
  void write(Process& process, SegNo segno);
  void sync(SegNo segno);
  void read(Process& process, SegNo segno);

  ServerRun& run_;
  Wakeups& wakeups_;
  bool has_fsync_;
  std::map<const Process*, Request> requests_;
};

}  // namespace walsim::real
