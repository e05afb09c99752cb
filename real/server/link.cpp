#include "real/server/link.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace walsim::real {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr std::size_t kMostAtOnce = 65536;

int new_socket() { return socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0); }

// `act` is bind() or connect().
int at_port(int (*act)(int, const sockaddr*, socklen_t), int socket, ServerRun& run,
            model::Size port) {
  sockaddr_un address{AF_UNIX, {}};
  fmt::format("{}/.s.PGSQL.{}", run.kernel().sandbox().path_to_home(), port)
      .copy(address.sun_path, sizeof(address.sun_path) - 1);
  return act(socket, reinterpret_cast<const sockaddr*>(&address), sizeof(address));
}

}  // namespace

Link::Connection::Connection(int accepted, Backend its_walsender)
    : to_standby(accepted, "accept a standby's connection"),
      to_upstream(new_socket(), "make a socket"),
      walsender(std::move(its_walsender)) {}

Link::Link(ServerRun& run, Node& its_standby)
    : standby(its_standby), run_(run), listener_(new_socket(), "make a socket") {
  if (at_port(bind, listener_.number(), run, standby.link_port()) < 0 ||
      listen(listener_.number(), SOMAXCONN) < 0) {
    sim::system_failure("listen for a standby");
  }
  run.add_client("link from " + standby.name, [this] { carry_requests(); });
  run.add_client("link to " + standby.name, [this] { carry_wal(); });
}

Process* Link::walsender() const { return connection_ ? *connection_->walsender.process : nullptr; }

void Link::drop() {
  if (const std::shared_ptr<Connection> old = std::exchange(connection_, {})) {
    shutdown(old->to_standby.number(), SHUT_RDWR);
    shutdown(old->to_upstream.number(), SHUT_RDWR);
  }
}

void Link::carry_requests() {
  for (;;) {
    run_.wait({"accept", {listener_.number(), POLLIN, 0}});
    const auto connection = std::make_shared<Connection>(
        accept4(listener_.number(), nullptr, nullptr, kSocketFlags),
        Backend{"walsender for " + standby.name, std::string(kStandbysSenderRole)});
    if (is_cut || standby.upstream == nullptr) continue;
    Node& upstream = *standby.upstream;
    run_.await_room_to_connect(upstream);
    if (at_port(connect, connection->to_upstream.number(), run_, upstream.port()) < 0) continue;
    upstream.expected.push_back(connection->walsender);
    connection_ = connection;
    carry(connection->to_standby.number(), connection->to_upstream.number());
    // What is still on its way to the standby may arrive.
    shutdown(connection->to_upstream.number(), SHUT_WR);
    run_.wait_until("close", [&] { return connection_ != connection; });
  }
}

void Link::carry_wal() {
  for (;;) {
    run_.wait_until("connect", [&] { return connection_ != nullptr; });
    const std::shared_ptr<Connection> connection = connection_;
    carry(connection->to_upstream.number(), connection->to_standby.number());
    if (connection_ == connection) drop();
  }
}

// Until either end is closed.
void Link::carry(int from, int to) {
  std::string buffer(kMostAtOnce, '\0');
  for (;;) {
    run_.wait({"forward", {from, POLLIN, 0}});
    if (delay != Duration{}) run_.wait({.operation = "deliver", .deadline = run_.now() + delay});
    // All that has come by now goes with it, so that delays do not add up.
    ssize_t count = 0;
    while ((count = recv(from, buffer.data(), buffer.size(), 0)) > 0) {
      for (std::string_view rest(buffer.data(), static_cast<std::size_t>(count)); !rest.empty();) {
        const ssize_t sent = send(to, rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) return;
        if (sent < 0) run_.wait({"forward", {to, POLLOUT, 0}});
        rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
      }
    }
    if (count == 0 || errno != EAGAIN) return;
  }
}

}  // namespace walsim::real
