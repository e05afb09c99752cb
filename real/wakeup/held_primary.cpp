#include <fmt/core.h>

#include "real/wakeup/gap.hpp"

namespace walsim::real {
namespace {

constexpr const char* kCommit = "SELECT pg_logical_emit_message(true, 'walsim', '')";

Launch standby_launch(const Postmaster& server) {
  const Workspace& workspace = server.workspace;
  Launch launch =
      workspace.launch({workspace.postgres.program("pg_receivewal"), "--directory",
                        workspace.home(), "--dbname", server.connection_string(), "--synchronous",
                        "--no-loop", fmt::format("--status-interval={}", kStatusInterval.count())});
  launch.stop_signal = SIGKILL;
  return launch;
}

// gdb, with the server's symbols loaded before anything is held.
class Debugger {
 public:
  Debugger(const Path& program, const Workspace& workspace)
      : gdb_({.words = {program, "-q", "-nx", "-iex", "set auto-load off", "-iex",
                        "set auto-solib-add off", "-iex", "set confirm off", "-iex",
                        "set breakpoint pending off", workspace.postgres.program("postgres")},
              .stop_signal = SIGKILL}) {}

  void set_breakpoint(const std::string& function) {
    expect("break *" + function, "Breakpoint 1 at", "gdb cannot find " + function);
  }

  // The signal sets the walsender's latch, so it goes round its loop and finds nothing to send.
  void run_to_breakpoint(pid_t walsender) {
    expect(fmt::format("attach {}\ninfo inferiors", walsender),
           fmt::format(" process {} ", walsender),
           "gdb cannot attach to the walsender. It needs leave to use ptrace: run as root, or "
           "with kernel.yama.ptrace_scope at 0. It said");
    expect("handle SIGUSR1 nostop noprint pass\nsignal SIGUSR1", "Breakpoint 1, ",
           "the walsender did not reach the breakpoint");
  }

  void let_go() { expect("delete\ndetach", "detached", "gdb did not let the walsender go"); }

 private:
  void expect(const std::string& commands, const std::string& answer, const std::string& failure) {
    const std::size_t start = gdb_.output().size();
    gdb_.send(commands + "\necho [done]\\n\n");
    wait_until("gdb", [&] {
      return gdb_.has_exited() || gdb_.output().find("[done]", start) != std::string::npos;
    });
    if (gdb_.output().find(answer, start) == std::string::npos) gdb_.fail(failure);
  }

  Child gdb_;
};

}  // namespace

HeldPrimary::HeldPrimary(Installation postgres)
    : debugger_(find_debugger()),
      workspace_(std::move(postgres)),
      server_(workspace_, {"synchronous_standby_names=*"}),
      standby_(standby_launch(server_)),
      observer_(server_),
      committer_(server_),
      walsender_(await_row("the standby to catch up",
                           "SELECT pid FROM pg_stat_replication WHERE sync_state = 'sync' AND "
                           "state = 'streaming'")) {}

pid_t HeldPrimary::await_row(const std::string& what, const std::string& sql) {
  std::vector<Row> rows;
  wait_until(what, [&] {
    if (standby_.has_exited()) standby_.fail("pg_receivewal stopped");
    rows = observer_.query(sql);
    return !rows.empty();
  });
  return static_cast<pid_t>(rows.front().number("pid"));
}

double HeldPrimary::commit_wait(const std::string& function) {
  Debugger debugger(debugger_, workspace_);
  debugger.set_breakpoint(function);
  // The standby answers this commit, and then keeps quiet for a whole interval.
  committer_.query(kCommit);
  debugger.run_to_breakpoint(walsender_);

  committer_.send(kCommit);
  await_row(
      "the commit to be flushed",
      fmt::format("SELECT pid FROM pg_stat_activity WHERE pid = {} AND wait_event = 'SyncRep'",
                  committer_.backend_pid()));
  debugger.let_go();
  const auto released = std::chrono::steady_clock::now();
  committer_.receive();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - released).count();
}

}  // namespace walsim::real
