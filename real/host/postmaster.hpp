// A running server in a workspace, and sessions on it through libpq.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "real/host/workspace.hpp"

struct pg_conn;
struct pg_result;

namespace walsim::real {

// libpq takes whatever it is not told from the environment, where PGHOSTADDR or PGSERVICE could
// lead it to another server.
void forget_libpq_variables();

// Listens on a socket in the workspace only. It ends with an immediate shutdown. The workspace
// must outlive it.
class Postmaster : sim::Pinned {
 public:
  // Each setting is NAME=VALUE. Returns once the server accepts connections.
  Postmaster(const Workspace& its_workspace, const std::vector<std::string>& settings);
  ~Postmaster();

  // Stops one of this server's processes until the server ends, at a moment when it waits for its
  // latch and so holds no lock.
  void suspend(const std::string& backend_type, const std::string& wait_event);

  [[nodiscard]] std::string connection_string() const;

  const Workspace& workspace;

 private:
  Child process_;
  std::vector<pid_t> suspended_;
};

// Of a query's result. To ask for a null's value throws std::out_of_range.
struct Row {
  [[nodiscard]] bool has(const std::string& column) const { return values.contains(column); }
  [[nodiscard]] const std::string& text(const std::string& column) const {
    return values.at(column);
  }
  [[nodiscard]] std::uint64_t number(const std::string& column) const {
    return std::stoull(text(column));
  }

  std::map<std::string, std::string> values;  // nulls are left out
};

std::vector<Row> named_rows(const pg_result* result);

// A failed statement throws an InputError with the server's message.
class Connection {
 public:
  explicit Connection(const Postmaster& server);

  std::vector<Row> query(const std::string& sql);

 private:
  [[noreturn]] void fail() const;

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace walsim::real
