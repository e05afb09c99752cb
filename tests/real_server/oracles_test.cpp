// What a real server's streams are held against, with no server.
#include <gtest/gtest.h>

#include "real/judges/decoded.hpp"
#include "real/judges/written_wal.hpp"

namespace walsim::real {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr Size kTwoPages = 2 * model::XLOG_BLCKSZ;

std::string page_with(std::string start) {
  start.resize(model::XLOG_BLCKSZ);
  return start;
}

TEST(WrittenWal, OnlyWhatAPageHeldAtItsSyncIsFlushed) {
  WrittenWal wal({kTwoPages});
  const Lsn start{kTwoPages};
  wal.write(start, page_with("abc"));
  EXPECT_TRUE(wal.sync({1}, 10ns));
  EXPECT_FALSE(wal.sync({1}, 11ns));
  wal.write(start, page_with("abc\0de"s));
  wal.sync({1}, 20ns);
  EXPECT_EQ(wal.first_unsynced(start, "abc", 9ns), start);
  EXPECT_EQ(wal.first_unsynced(start, "abc\0"s, 10ns), std::nullopt);
  EXPECT_EQ(wal.first_unsynced(start + 1, "bc\0de"s, 19ns), start + 4);
  EXPECT_EQ(wal.first_unsynced(start + 1, "bc\0de"s, 20ns), std::nullopt);
}

TEST(WrittenWal, EachSegmentNeedsItsOwnSync) {
  WrittenWal wal({kTwoPages});
  const Lsn edge{2 * kTwoPages};
  wal.write(edge - model::XLOG_BLCKSZ, std::string(model::XLOG_BLCKSZ, 'a'));
  wal.write(edge, page_with("bb"));
  wal.sync({2}, 1ns);
  EXPECT_EQ(wal.first_unsynced(edge - 2, "aabb", 5ns), edge - 2);
  EXPECT_EQ(wal.read(edge - 2, 5), "aabb\0"s);
  EXPECT_EQ(wal.first_difference(edge - 2, "aabb"), std::nullopt);
  EXPECT_EQ(wal.first_difference(edge - 2, "aabc"), edge + 1);
}

class Decoding : public testing::Test {
 protected:
  // A message outside any transaction, as pgoutput sends it.
  std::string take(std::size_t entry, const std::string& content, std::uint64_t end) {
    try {
      decoded_.take(
          "M" + std::string(9, '\0') + message_prefix(entry) + std::string(5, '\0') + content,
          {end});
      return "";
    } catch (const Decoded::Discrepancy& found) {
      return found.what;
    }
  }

  const Ledger ledger_ = {{false, 30, Lsn{100}}, {false, 0, Lsn{200}}, {true, 0, Lsn{300}}};
  const std::string first_ = (message_pattern(0) + message_pattern(0)).substr(0, 30);
  Decoded decoded_{ledger_};
};

TEST_F(Decoding, EachEntryComesOnceAndWhole) {
  EXPECT_EQ(decoded_.missing({100}), 0);
  EXPECT_EQ(take(0, first_, 100), "");
  EXPECT_EQ(decoded_.missing({199}), std::nullopt);
  EXPECT_EQ(take(0, first_, 100), "decodes what ends at 0/64 twice");
  EXPECT_EQ(take(2, "", 300), "decodes only part of the transaction that ends at 0/12C");
  EXPECT_EQ(take(3, "", 400), "decodes something that nobody has inserted");
}

TEST_F(Decoding, AWrongByteOrAGapIsSeen) {
  for (const std::string& wrong :
       {first_.substr(0, 29), first_.substr(0, 29) + "x", "x" + first_.substr(1)}) {
    EXPECT_EQ(take(0, wrong, 100),
              "decodes the message \"walsim 0\" with other bytes than were inserted");
  }
  EXPECT_EQ(take(1, "", 200), "has decoded up to 0/C8, and left out what ends by 0/64");
}

}  // namespace
}  // namespace walsim::real
