// The clients that take WAL from the server, and hold it against what was written and inserted.
#pragma once

#include "real/run/ledger.hpp"
#include "real/run/session.hpp"
#include "real/run/written_wal.hpp"

namespace walsim::real {

class Consumer : sim::Pinned {
 public:
  struct Sources {
    ServerRun& run;
    const WrittenWal& written;
    const Ledger& ledger;
  };

  enum class Order : std::uint8_t { listen, stall, leave };

  // `name` is that of its server process and of its slot. Without a kind it is a local reader.
  Consumer(const Sources& sources, std::string name, std::optional<Sender> kind);

  [[nodiscard]] std::string slot_creation() const;

  // The client's whole life, from when `start` is flushed and the slot exists.
  void run(Lsn start);

  // Whether it has all that it is owed once this much is flushed.
  [[nodiscard]] bool has_all_up_to(Lsn flushed) const;

  // Its server process, while it only waits for what that will send or for an order to read.
  [[nodiscard]] Process* awaited() const { return awaited_; }
  [[nodiscard]] bool is_reader() const { return !kind_; }
  [[nodiscard]] Lsn position() const {
    return kind_ == Sender::physical ? received_ : decoded_.position();
  }
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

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
  ServerRun::Backend backend_;
  Process* awaited_ = nullptr;
  bool has_given_up_ = false;
};

}  // namespace walsim::real
