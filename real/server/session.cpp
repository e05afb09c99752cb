#include "real/server/session.hpp"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "real/host/workspace.hpp"

namespace walsim::real {
namespace {

std::string connection_string(const std::string& home, const Node& node, const char* replication) {
  return fmt::format(
      "host={0} port={4} user={1} dbname={2} passfile={0}/none sslmode=disable gssencmode=disable "
      "replication={3}",
      home, kSuperuser, kDatabase, replication, node.port());
}

Session::Rows rows_in(const PGresult* result) {
  Session::Rows rows(static_cast<std::size_t>(PQntuples(result)));
  for (int i = 0; i < PQntuples(result); ++i) {
    for (int column = 0; column < PQnfields(result); ++column) {
      rows[static_cast<std::size_t>(i)].emplace_back(PQgetvalue(result, i, column),
                                                     PQgetlength(result, i, column));
    }
  }
  return rows;
}

}  // namespace

Session::Session(ServerRun& run, Node& its_node, const Backend& backend, const char* replication)
    : node(its_node),
      run_(run),
      troubles_(node.troubles),
      backend_(backend.process),
      connection_(nullptr, PQfinish) {
  run.await_room_to_connect(node);
  connection_.reset(PQconnectStart(
      connection_string(run.kernel().sandbox().path_to_home(), node, replication).c_str()));
  if (PQstatus(connection_.get()) == CONNECTION_BAD)
    refuse({"", "", "the server takes no connections"});
  node.expected.push_back(backend);
  PQsetNoticeProcessor(
      connection_.get(), [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;
       state = PQconnectPoll(connection_.get())) {
    if (state == PGRES_POLLING_FAILED) fail();
    await(state == PGRES_POLLING_READING ? POLLIN : POLLOUT);
  }
  PQsetnonblocking(connection_.get(), 1);
}

void Session::await(short events, sim::FunctionRef<bool()> gives_up) {
  pollfd socket{PQsocket(connection_.get()), events, 0};
  if (socket.fd < 0) fail();
  if (poll(&socket, 1, 0) <= 0) run_.wait({"receive", socket, gives_up});
}

void Session::flush() {
  for (int left = 0; (left = PQflush(connection_.get())) != 0;) {
    if (left < 0) fail();
    await(POLLIN | POLLOUT);
    PQconsumeInput(connection_.get());
  }
}

void Session::begin(const std::string& sql) {
  if (PQsendQuery(connection_.get(), sql.c_str()) == 0) fail();
}

Session::Rows Session::query(const std::string& sql) {
  begin(sql);
  return results();
}

Session::Rows Session::query_in_binary(const std::string& sql) {
  if (PQsendQueryParams(connection_.get(), sql.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 1) ==
      0)
    fail();
  return results();
}

model::Lsn Session::lsn_from(const std::string& sql) {
  return model::parse_lsn(query(sql).at(0).at(0)).value_or(model::Lsn{});
}

std::vector<Row> Session::query_by_name(const std::string& sql) {
  begin(sql);
  return named_rows(last_result().get());
}

Session::Rows Session::results() { return rows_in(last_result().get()); }

Session::Result Session::last_result() {
  flush();
  Result rows(nullptr, PQclear);
  Result error(nullptr, PQclear);
  for (;;) {
    while (PQisBusy(connection_.get()) != 0 && PQstatus(connection_.get()) == CONNECTION_OK) {
      await(POLLIN);
      PQconsumeInput(connection_.get());
    }
    Result result(PQgetResult(connection_.get()), PQclear);
    if (!result || PQresultStatus(result.get()) == PGRES_COPY_BOTH) break;
    if (PQresultStatus(result.get()) == PGRES_TUPLES_OK) {
      rows = std::move(result);
    } else if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR && !error) {
      error = std::move(result);
    }
  }
  if (error) fail(error.get());
  return rows;
}

std::optional<std::string> Session::receive(sim::FunctionRef<bool()> gives_up) {
  while (!gives_up()) {
    char* data = nullptr;
    const int size = PQgetCopyData(connection_.get(), &data, 1);
    const std::unique_ptr<char, void (*)(void*)> owner(data, PQfreemem);
    if (size > 0) return std::string(data, static_cast<std::size_t>(size));
    if (size == -1) results();
    if (size < 0) fail();
    await(POLLIN, gives_up);
    PQconsumeInput(connection_.get());
  }
  return std::nullopt;
}

// If the server has gone, receive() will tell why.
void Session::send(std::string_view message) {
  PQputCopyData(connection_.get(), message.data(), static_cast<int>(message.size()));
  flush();
}

void Session::fail(const pg_result* result) const {
  if (const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE)) {
    refuse({state, fmt::format("{}:  ", PQresultErrorField(result, PG_DIAG_SEVERITY)),
            PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY)});
  }
  // What libpq says first is where the socket is, which differs from run to run.
  const std::string_view said = PQerrorMessage(connection_.get());
  const std::size_t fatal = said.find("FATAL:");
  if (fatal == std::string_view::npos) refuse({"", "", "the connection is closed"});
  refuse({"", "", std::string(sim::trim(said.substr(fatal)))});
}

// The class XX is for internal errors, and all but its first for corruption.
void Session::refuse(Refusal refusal) const {
  const bool has_io_failed = node.troubles.failed_calls != troubles_.failed_calls;
  refusal.is_excused = is_stale() && (!refusal.state.starts_with("XX") ||
                                      (has_io_failed && refusal.state == "XX000"));
  throw std::move(refusal);
}

bool attempt(ServerRun& run, const std::string& name, sim::FunctionRef<void()> work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    if (refusal.is_excused) return true;
    const std::string message = fmt::format("{} fails: {}", name, refusal.text());
    if (run.steps() == 0 && !refusal.state.starts_with("XX")) throw sim::InputError(message);
    run.violate_and_end("no-panic", run.running(), message);
    return false;
  }
  return true;
}

std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(std::min(offset, bytes.size()), size)) {
    number = number << 8U | static_cast<std::uint8_t>(byte);
  }
  return number;
}

}  // namespace walsim::real
