// `walsim explore`, on a real terminal.
#include <pty.h>
#include <unistd.h>
#include <utmp.h>

#include <memory>

#include "real/host/spawn.hpp"
#include "tests/explore/fixtures.hpp"
#include "tests/explore/peer.hpp"

namespace walsim::test {
namespace {

class OnATerminal : public ProgramTest {
 protected:
  // Returns the greeting.
  std::string begin(Words words, bool no_color) {
    // This home has no .editrc.
    words.insert(words.begin(), {"/usr/bin/env", "TERM=xterm", "HOME=" + path(""),
                                 no_color ? "NO_COLOR=1" : "NO_COLOR=", program_path(), "explore"});
    int terminal = -1;
    int its_side = -1;
    const winsize size{.ws_row = 40, .ws_col = 120, .ws_xpixel = 0, .ws_ypixel = 0};
    EXPECT_EQ(openpty(&terminal, &its_side, nullptr, nullptr, &size), 0);
    const auto attach = [&] { return close(terminal) == 0 && login_tty(its_side) == 0; };
    const pid_t process = real::spawn({.words = words, .folder = path(""), .prepare = attach});
    close(its_side);
    peer_ = std::make_unique<Peer>(process, terminal, dup(terminal));
    return peer_->until("(walsim) ");
  }

  // All that appears up to the next prompt.
  std::string type(const std::string& keys) {
    peer_->send(keys);
    return peer_->until("(walsim) ");
  }

  std::unique_ptr<Peer> peer_;
};

TEST_F(OnATerminal, CompletesRecallsAndRepeats) {
  EXPECT_TRUE(says(begin({"stale-fd"}, false), {"\033[32mready"}));
  EXPECT_TRUE(says(type("unt\tins\tXLogFlu\t\r"), {"inserter has entered XLogFlush"}));
  EXPECT_TRUE(says(type("step wal\t"), {"walsender walwriter"}));
  EXPECT_TRUE(says(type("s\t\r"), {"walsender", "ResetLatch"}));
  EXPECT_TRUE(says(type("goto 0\r"), {"At the start"}));
  EXPECT_TRUE(says(type("s 2\r"), {"After step 2"}));
  EXPECT_TRUE(says(type("\r"), {"After step 4"}));
  EXPECT_TRUE(says(type("contnue\r"), {R"(did you mean "continue")"}));
  EXPECT_TRUE(says(type("\033[A\033[A\r"), {"After step 6"}));
  peer_->send("\004");
  EXPECT_EQ(peer_->finish(), 0);
}

TEST_F(OnATerminal, CtrlCDropsALineOrASearchAndKeepsTheRun) {
  std::string all = begin({"stale-fd", "--set", "inserters=3", "--set", "walsenders=3", "--threads",
                           "1", "--max-memory", "2GB"},
                          true);
  all += type("step 3\r");
  peer_->send("back 2");
  peer_->until("back 2");
  type("\003");
  type("\003");
  EXPECT_TRUE(says(type("info\r"), {"After step 3"}));
  EXPECT_EQ(all.find("\033[3"), std::string::npos);
  EXPECT_EQ(all.find("\033[1m"), std::string::npos);

  peer_->send("find\r");
  peer_->until("Ctrl-C stops");
  EXPECT_TRUE(says(type("\003"), {"incomplete", "interrupted"}));
  EXPECT_TRUE(says(type("step 2\r"), {"After step 5"}));
  peer_->send("quit\r");
  EXPECT_EQ(peer_->finish(), 0);
}

}  // namespace
}  // namespace walsim::test
