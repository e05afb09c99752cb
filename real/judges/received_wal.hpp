// What standbys' walreceivers write, held against the files of the node that wrote that timeline:
// standby-is-prefix-of-primary.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// It must hear of every call of every server. It keeps all that standbys have received.
class ReceivedWal {
 public:
  explicit ReceivedWal(ServerRun& run) : run_(run) {}

  void calling(Process& process);
  void lost(const sim::native::Disk::Losses& losses);

  // What a standby has written last.
  struct Stream {
    const Process* walreceiver = nullptr;
    model::Lsn end{};
  };
  [[nodiscard]] Stream stream_of(const Node& standby) const;

 private:
  struct Write {
    model::WalFileName file;
    model::Size offset;
    std::string bytes;
  };

  [[nodiscard]] model::Lsn start_of(const model::WalFileName& file) const;
  [[nodiscard]] const Node& author_of(model::TimeLine tli) const;
  [[nodiscard]] bool is_padding(const model::WalFileName& file, model::Size offset);
  void receive(Process& walreceiver, const Write& write);
  void produce(Process& writer, const Write& write);
  void look_for_skipped_wal(Process& walreceiver, const model::WalFileName& first);

  ServerRun& run_;
  std::map<model::TimeLine, const Node*> authors_;
  std::map<model::WalFileName, model::Size> produced_;  // where its author last wrote up to
  std::map<model::WalFileName, std::string> received_;  // by any standby, from the file's start
  std::map<model::Size, Stream> streams_;               // by node
  std::map<std::string, std::vector<sim::native::Range>> torn_;  // by path
};

}  // namespace walsim::real
