#include "real/run/consumers.hpp"

#include <fmt/core.h>

namespace walsim::real {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPauseBeforeRetry = 100ms;
constexpr std::chrono::seconds kPostgresEpoch{946'684'800};

// The server gives a time in microseconds, rounded down.
constexpr Duration kRounding = 999ns;

// Places in a walsender's messages.
constexpr std::size_t kPositionAt = 1;
constexpr std::size_t kSendTimeAt = 17;
constexpr std::size_t kDataAt = 25;
constexpr std::size_t kWantsReplyAt = 17;

// SQLSTATEs
constexpr std::string_view kSlotInUse = "55006";
constexpr std::string_view kTerminated = "57P01";

std::string in_network_order(std::uint64_t number) {
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

}  // namespace

std::string slot_creation(const std::string& name, Sender kind) {
  return kind == Sender::physical
             ? fmt::format("SELECT pg_create_physical_replication_slot('{}', true)", name)
             : fmt::format("SELECT pg_create_logical_replication_slot('{}', 'pgoutput')", name);
}

Consumer::Consumer(const Sources& sources, Node& its_node, std::string its_name,
                   std::optional<Sender> kind)
    : node(its_node),
      name(std::move(its_name)),
      run_(sources.run),
      written_(sources.written),
      kind_(kind),
      decoded_(sources.ledger) {}

bool Consumer::has_all_up_to(Lsn flushed) const {
  return has_given_up_ || (is_physical() ? received_ >= flushed : !decoded_.missing(flushed));
}

ProcessId Consumer::server_process() const {
  return *backend_.process != nullptr ? run_.id_of(**backend_.process) : run_.running();
}

void Consumer::run(Lsn start) {
  received_ = start;
  while (!has_given_up_) {
    run_.wait_until("connect", [&] { return node.is_open || has_given_up_; });
    if (has_given_up_) return;
    std::optional<Refusal> refusal;
    try {
      kind_ ? stream() : read();
    } catch (Refusal& caught) {
      refusal = std::move(caught);
    } catch (const Decoded::Discrepancy& found) {
      run_.violate("read-returns-written-bytes", server_process(), name + " " + found.what);
      has_given_up_ = true;
    }
    awaited_ = nullptr;
    if (!refusal) streaming_walsender_ = nullptr;
    if (refusal && !refusal->is_excused && !can_come_back(*refusal)) has_given_up_ = true;
    if (has_given_up_) return;
    if (refusal) run_.wait({.operation = "try again", .deadline = run_.now() + kPauseBeforeRetry});
    if (order == Order::leave)
      run_.wait({.operation = "come back", .condition = [&] { return order != Order::leave; }});
    run_.count(Count::client_came_back);
  }
}

bool Consumer::can_come_back(const Refusal& refusal) {
  const ProcessId sender = server_process();
  // A walsender that ends for a timeout says so only in the log.
  const bool has_timed_out =
      *backend_.process != nullptr && run_.has_logged(**backend_.process, "replication timeout");
  const bool is_full =
      refusal.message.find("max_wal_senders") != std::string::npos && run_.steps() > 0;
  if (refusal.state == kSlotInUse || refusal.state == kTerminated || has_timed_out || is_full)
    return true;
  if (run_.steps() == 0 && !refusal.state.starts_with("XX")) {
    throw sim::InputError(fmt::format("{} cannot start: {}", name, refusal.text()));
  }
  try {
    if (!node.is_open) throw Refusal{};
    Session session(run_, node, {name + "'s inquiry", "inquiry"});
    const auto rows = session.query(
        fmt::format("SELECT wal_status FROM pg_replication_slots WHERE slot_name = '{}'", name));
    if (rows.empty() || rows[0][0] == "lost" || rows[0][0] == "unreserved") {
      run_.count(Count::slot_lost);
      return false;
    }
  } catch (const Refusal&) {
    // Then nothing excuses the first one.
  }
  const std::optional<Count> bug =
      *backend_.process != nullptr ? run_.known_cause(**backend_.process) : std::nullopt;
  if (!bug || !run_.passes_over(*bug)) {
    const std::string message = fmt::format("{} fails although its slot retains the WAL: {}{}",
                                            name, refusal.text(), bug ? as_known(*bug) : "");
    if (refusal.message.find("unexpected pageaddr") != std::string::npos)
      run_.violate("no-unexpected-pageaddr", sender, message);
    run_.violate("retained-wal-is-readable", sender, message);
  }
  run_.end_early();
  return false;
}

void Consumer::stream() {
  streaming_walsender_ = nullptr;
  backend_ = {name, std::string(is_physical() ? kPhysicalRole : kLogicalRole)};
  decoded_.restart();
  Session session(run_, node, backend_, is_physical() ? "true" : "database");
  session.query(is_physical()
                    ? fmt::format("START_REPLICATION SLOT {} {}", name, to_string(received_))
                    : fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', "
                                  "publication_names 'walsim', messages 'true')",
                                  name, to_string(decoded_.position())));
  while (order != Order::leave && !has_given_up_) {
    awaited_ = order == Order::listen ? &session.backend() : nullptr;
    if (order == Order::stall) {
      run_.note("client", [] { return "stops reading"; });
      run_.wait({.operation = "read again", .condition = [&] { return order != Order::stall; }});
    } else if (const auto message =
                   session.receive([&] { return order != Order::listen || has_given_up_; })) {
      awaited_ = nullptr;
      streaming_walsender_ = &session.backend();
      take(session, *message);
    }
  }
  run_.note("client", [] { return "disconnects"; });
}

void Consumer::take(Session& session, std::string_view message) {
  run_.kernel().remember(sim::mix_bytes(0, message.data(), message.size()));
  const Lsn lsn{number_at(message, kPositionAt)};
  const Lsn before = position();
  if (message.starts_with('k') && kind_ == Sender::logical) decoded_.reach(lsn);
  if (message.starts_with('w') && message.size() >= kDataAt) {
    const Duration sent = std::chrono::microseconds(number_at(message, kSendTimeAt)) +
                          kPostgresEpoch - sim::native::kEpoch + kRounding;
    const std::string_view data = message.substr(kDataAt);
    if (is_physical()) {
      take_wal(server_process(), lsn, data, sent);
    } else if (decoded_.take(data, lsn) && node.number == 0) {
      // Its record's last bytes may be zeros, and those of a header are not.
      const Lsn tail = lsn - model::SizeOfXLogRecord;
      check_flushed(server_process(), tail, written_.read(tail, lsn - tail), sent);
    }
  }
  const model::Geometry& geometry = run_.setup.geometry;
  if (before.valid() && geometry.XLByteToSeg(before) != geometry.XLByteToSeg(position()))
    run_.count(Count::segment_crossed);
  if (position() != before)
    run_.note("receive", [&] { return "has the WAL up to " + to_string(position()); });
  const bool is_asked = message.starts_with('k') && number_at(message, kWantsReplyAt, 1) != 0;
  if (is_asked || (run_.setup.replies && position() != before)) reply(session);
}

void Consumer::take_wal(ProcessId sender, Lsn start, std::string_view bytes, Duration sent) {
  if (start != received_) {
    throw Decoded::Discrepancy{
        fmt::format("sends WAL from {}, where {} is next", to_string(start), to_string(received_))};
  }
  // What is sent too early may be written otherwise, or not yet.
  const std::optional<Lsn> wrong = written_.first_difference(start, bytes);
  check_flushed(sender, start, bytes.substr(0, wrong ? *wrong - start + 1 : bytes.size()), sent);
  received_ += bytes.size();
  if (!wrong) return;
  run_.violate(
      "read-returns-written-bytes", sender,
      fmt::format("{} sends {} to {}, and from {} on these are not the bytes that were written",
                  name, to_string(start), to_string(received_), to_string(*wrong)));
}

void Consumer::check_flushed(ProcessId sender, Lsn start, std::string_view bytes, Duration sent) {
  if (const std::optional<Lsn> early = written_.first_unsynced(start, bytes, sent)) {
    run_.violate(
        "sent-is-flushed", sender,
        fmt::format("{} sends the WAL at {} before it is flushed", name, to_string(*early)));
  }
}

void Consumer::reply(Session& session) const {
  const std::string lsn = in_network_order(position().value);
  session.send("r" + lsn + lsn + lsn + in_network_order(0) + '\0');
}

void Consumer::read() {
  backend_ = {name, "reader"};
  if (run_.steps() > 0) decoded_.forgive();
  Session session(run_, node, backend_);
  for (;;) {
    awaited_ = &session.backend();
    run_.wait_until("read", [&] { return is_to_read || session.is_stale(); });
    awaited_ = nullptr;
    if (session.is_stale()) return;
    is_to_read = false;
    run_.note("client", [] { return "calls pg_logical_slot_get_binary_changes()"; });
    const Lsn flushed = session.flush_position();
    for (const auto& row : session.query_in_binary(
             fmt::format("SELECT lsn, data FROM pg_logical_slot_get_binary_changes('{}', NULL, "
                         "NULL, 'proto_version', '1', 'publication_names', 'walsim', 'messages', "
                         "'true')",
                         name))) {
      decoded_.take(row[1], {number_at(row[0], 0)});
    }
    decoded_.reach(flushed);
  }
}

}  // namespace walsim::real
