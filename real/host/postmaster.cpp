#include "real/host/postmaster.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>

#include <cstdlib>
#include <fstream>

#include "sim/base/text.hpp"

namespace walsim::real {
namespace {

constexpr int kPollMilliseconds = 20;

Launch server_launch(const Workspace& workspace, std::vector<std::string> settings) {
  settings.insert(
      settings.end(),
      {"listen_addresses=", "port=5432", "unix_socket_directories=" + workspace.home().string(),
       "fsync=off", "shared_buffers=4MB", "dynamic_shared_memory_type=mmap", "autovacuum=off",
       "max_logical_replication_workers=0", "checkpoint_timeout=1d"});
  Launch launch =
      workspace.launch({workspace.postgres.program("postgres"), "-D", workspace.data()});
  for (const std::string& setting : settings) launch.words.push_back("--" + setting);
  launch.stop_signal = SIGQUIT;
  return launch;
}

bool is_stopped(pid_t pid) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status);
  return status.find(") T ") != std::string::npos;
}

}  // namespace

std::vector<Row> named_rows(const pg_result* result) {
  std::vector<Row> rows;
  for (int i = 0; i < PQntuples(result); ++i) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < PQnfields(result); ++column) {
      if (PQgetisnull(result, i, column) != 0) continue;
      row.values[PQfname(result, column)] = PQgetvalue(result, i, column);
    }
  }
  return rows;
}

void forget_libpq_variables() {
  std::vector<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    if (text.starts_with("PG")) names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

Postmaster::Postmaster(const Workspace& its_workspace, const std::vector<std::string>& settings)
    : workspace(its_workspace), process_(server_launch(workspace, settings)) {
  forget_libpq_variables();
  wait_until("the server to start", [&] {
    if (process_.has_exited()) process_.fail("the server did not start");
    return process_.output().find("ready to accept connections") != std::string::npos;
  });
}

Postmaster::~Postmaster() {
  // The processes are the postmaster's children, and their ids may be reused once it has gone.
  if (process_.has_exited()) return;
  for (const pid_t pid : suspended_) kill(pid, SIGCONT);
}

void Postmaster::suspend(const std::string& backend_type, const std::string& wait_event) {
  Connection session(*this);
  const std::string sql = fmt::format(
      "SELECT pid FROM pg_stat_get_activity(NULL) WHERE backend_type = '{}' AND wait_event ~ '{}'",
      backend_type, wait_event);
  const std::string what = fmt::format("the {} to fall asleep", backend_type);
  wait_until(what, [&] {
    const std::vector<Row> asleep = session.query(sql);
    if (asleep.empty()) return false;
    const auto pid = static_cast<pid_t>(asleep.front().number("pid"));
    suspended_.push_back(pid);
    kill(pid, SIGSTOP);
    wait_until(what, [&] { return is_stopped(pid); });
    if (!session.query(sql).empty()) return true;
    kill(pid, SIGCONT);
    return false;
  });
}

std::string Postmaster::connection_string() const {
  return fmt::format("host={0} port=5432 user={1} dbname={2} passfile={0}/none",
                     workspace.home().string(), kSuperuser, kDatabase);
}

Connection::Connection(const Postmaster& server)
    : connection_(PQconnectdb(server.connection_string().c_str()), PQfinish) {
  if (PQstatus(connection_.get()) != CONNECTION_OK) fail();
}

std::vector<Row> Connection::query(const std::string& sql) {
  PGconn* connection = connection_.get();
  if (PQsendQuery(connection, sql.c_str()) == 0) fail();
  std::vector<Row> rows;
  for (;;) {
    wait_until("the server's answer", [&] {
      pollfd socket{PQsocket(connection), POLLIN, 0};
      while (PQisBusy(connection) != 0 && poll(&socket, 1, kPollMilliseconds) > 0) {
        if (PQconsumeInput(connection) == 0) fail();
      }
      return PQisBusy(connection) == 0;
    });
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection), PQclear);
    if (!result) return rows;
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) fail();
    rows = named_rows(result.get());
  }
}

void Connection::fail() const {
  throw sim::InputError(
      fmt::format("the server failed: {}", sim::trim(PQerrorMessage(connection_.get()))));
}

}  // namespace walsim::real
