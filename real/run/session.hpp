// A connection through libpq, for a client that gives up its turn wherever libpq would wait.
#pragma once

#include "real/run/server_run.hpp"

struct pg_conn;
struct pg_result;

namespace walsim::real {

// An error of the server's, or the end of the connection, which has no SQLSTATE.
struct Refusal {
  [[nodiscard]] std::string text() const { return level + message; }

  std::string state;
  std::string level;  // as the log begins it
  std::string message;
};

// Each function but backend() throws Refusal.
class Session : sim::Pinned {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  // `replication` is libpq's parameter.
  Session(ServerRun& run, const ServerRun::Backend& backend, const char* replication = "false");

  [[nodiscard]] Process& backend() const { return **backend_; }

  // The rows of the last statement that has any. It also returns once a stream has begun.
  Rows query(const std::string& sql);
  Rows query_in_binary(const std::string& sql);
  model::Lsn lsn_from(const std::string& sql);

  // The stream's next message, unless `gives_up` holds first.
  std::optional<std::string> receive(sim::FunctionRef<bool()> gives_up);
  void send(std::string_view message);

 private:
  void await(short events, sim::FunctionRef<bool()> gives_up = {});
  void flush();
  Rows results();
  [[noreturn]] void fail(const pg_result* result = nullptr) const;

  ServerRun& run_;
  std::shared_ptr<Process*> backend_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

model::Lsn parse_lsn(std::string_view text);

// The protocol's numbers have their highest byte first.
std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size = 8);

}  // namespace walsim::real
