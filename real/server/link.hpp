// The network between a standby and its upstream, which can delay and drop a connection.
#pragma once

#include "real/server/server_run.hpp"

namespace walsim::real {

// It carries one connection at a time. It must last until the run's clients are dismissed.
class Link : sim::Pinned {
 public:
  // Adds a client for each direction.
  Link(ServerRun& run, Node& standby);

  void drop();

  // The upstream's process for the present connection.
  [[nodiscard]] Process* walsender() const;

  Node& standby;
  Duration delay{};
  bool is_cut = false;

 private:
  struct Connection {
    Connection(int accepted, Backend its_walsender);

    sim::FileDescriptor to_standby;
    sim::FileDescriptor to_upstream;
    Backend walsender;
  };

  void carry_requests();
  void carry_wal();
  void carry(int from, int to);

  ServerRun& run_;
  sim::FileDescriptor listener_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace walsim::real
