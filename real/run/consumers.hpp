// The clients that take WAL from the server, and hold it against what was written and inserted.
#pragma once

#include "real/judges/decoded.hpp"
#include "real/judges/written_wal.hpp"
#include "real/server/session.hpp"

namespace walsim::real {

std::string slot_creation(const std::string& name, Sender kind);

// A walsender's client or a local reader. It connects again after any excusable end.
class Consumer : sim::Pinned {
 public:
  // All must outlive the consumer.
  struct Sources {
    ServerRun& run;
    const WrittenWal& written;
    const Ledger& ledger;
  };

  enum class Order : std::uint8_t { listen, stall, leave };

  // `name` is that of its server process and of its slot. Without a kind it is a local reader.
  Consumer(const Sources& sources, Node& node, std::string name, std::optional<Sender> kind);

  // The client's whole life, from when `start` is flushed and the slot exists.
  void run(Lsn start);

  // Whether it has all that it is owed once this much is flushed.
  [[nodiscard]] bool has_all_up_to(Lsn flushed) const;

  // Its server process, while it only waits for what that will send or for an order to read.
  [[nodiscard]] Process* awaited() const { return awaited_; }
  [[nodiscard]] bool is_reader() const { return !kind_; }
  [[nodiscard]] bool is_physical() const { return kind_ == Sender::physical; }

  // From the stream's first message until the client hangs up.
  [[nodiscard]] const Process* streaming_walsender() const { return streaming_walsender_; }
  [[nodiscard]] Lsn position() const { return is_physical() ? received_ : decoded_.position(); }
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }
  void give_up() { has_given_up_ = true; }

  Node& node;
  const std::string name;
  Order order = Order::listen;
  bool is_to_read = true;  // for a reader

 private:
  void stream();
  void read();
  void take(Session& session, std::string_view message);
  void take_wal(ProcessId sender, Lsn start, std::string_view bytes, Duration sent);
  void check_flushed(ProcessId sender, Lsn start, std::string_view bytes, Duration sent);
  void reply(Session& session) const;
  bool can_come_back(const Refusal& refusal);
  [[nodiscard]] ProcessId server_process() const;

  ServerRun& run_;
  const WrittenWal& written_;
  std::optional<Sender> kind_;
  Decoded decoded_;
  Lsn received_;
  Backend backend_;
  Process* awaited_ = nullptr;
  const Process* streaming_walsender_ = nullptr;
  bool has_given_up_ = false;
};

}  // namespace walsim::real
