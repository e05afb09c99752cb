// A connection through libpq, for a client that gives up its turn wherever libpq would wait.
#pragma once

#include "real/host/postmaster.hpp"
#include "real/server/server_run.hpp"

namespace walsim::real {

// An error of the server's, or the end of the connection, which has no SQLSTATE.
struct Refusal {
  [[nodiscard]] std::string text() const { return level + message; }

  std::string state;
  std::string level;  // as the log begins it
  std::string message;
  bool is_excused = false;  // by what has been done to the node meanwhile
};

// Only for a client of the run, since it waits. Each function that talks to the server throws
// Refusal, the constructor too.
class Session : sim::Pinned {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  // `replication` is libpq's parameter.
  Session(ServerRun& run, Node& its_node, const Backend& backend,
          const char* replication = "false");

  [[nodiscard]] Process& backend() const { return **backend_; }

  // Something has been done to its node since it began.
  [[nodiscard]] bool is_stale() const { return node.troubles != troubles_; }

  // The rows of the last statement that has any. It also returns once a stream has begun.
  Rows query(const std::string& sql);
  Rows query_in_binary(const std::string& sql);
  std::vector<Row> query_by_name(const std::string& sql);
  model::Lsn lsn_from(const std::string& sql);
  model::Lsn flush_position() { return lsn_from("SELECT pg_current_wal_flush_lsn()"); }

  // The two halves of query().
  void begin(const std::string& sql);
  Rows results();

  // The stream's next message, unless `gives_up` holds first.
  std::optional<std::string> receive(sim::FunctionRef<bool()> gives_up);
  void send(std::string_view message);

  Node& node;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  Result last_result();
  void await(short events, sim::FunctionRef<bool()> gives_up = {});
  void flush();
  [[noreturn]] void fail(const pg_result* result = nullptr) const;
  [[noreturn]] void refuse(Refusal refusal) const;

  ServerRun& run_;
  Troubles troubles_;
  std::shared_ptr<Process*> backend_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

// For work whose statements have no reason to fail but what is done to a node. False if one has
// failed without that, which ends the run.
bool attempt(ServerRun& run, const std::string& name, sim::FunctionRef<void()> work);

// The protocol's numbers have their highest byte first.
std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size = 8);

}  // namespace walsim::real
