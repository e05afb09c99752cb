#include <gtest/gtest.h>

#include "model/systems/workload.hpp"
#include "model/wal/page.hpp"
#include "sim/base/errors.hpp"

namespace walsim::model {
namespace {

constexpr Geometry kDefault{Size{16} << 20U};

TEST(Geometry, AtAPagesEdgeAStartSkipsTheHeaderAndAnEndDoesNot) {
  const BytePos second_page = kDefault.XLogRecPtrToBytePos({0x1002000});
  EXPECT_EQ(to_string(kDefault.XLogBytePosToRecPtr(second_page)), "0/1002018");
  EXPECT_EQ(to_string(kDefault.XLogBytePosToEndRecPtr(second_page)), "0/1002000");
  const BytePos second_segment = kDefault.XLogRecPtrToBytePos({0x2000000});
  EXPECT_EQ(to_string(kDefault.XLogBytePosToRecPtr(second_segment)), "0/2000028");
  EXPECT_EQ(to_string(kDefault.XLogBytePosToEndRecPtr(second_segment)), "0/2000000");
}

TEST(Geometry, AFileNameSplitsTheSegmentNumberAtFourGigabytes) {
  const WalFileName name = kDefault.XLogFileName({3}, {0x1FF});
  EXPECT_EQ(to_string(name), "0000000300000001000000FF");
  EXPECT_EQ(kDefault.XLogFromFileName(name), SegNo{0x1FF});
}

Page page_with(Lsn inserted_at) {
  Page page = Page::initialized(kDefault, inserted_at.page_start(), {1});
  page.write(make_piece({.inserted_at = inserted_at, .xl_tot_len = 2000}, 0, 2000, 24));
  return page;
}

TEST(Page, ACopyInTwoPartsEqualsTheOriginal) {
  const Page source = page_with({0x1002018});
  Page copy = page_with({0x3002018});
  copy.copy_from(source, 512, XLOG_BLCKSZ);
  EXPECT_NE(copy, source);
  copy.copy_from(source, 0, 512);
  EXPECT_EQ(copy, source);
}

TEST(Page, ATornCopyKeepsTheOldBytesBeyondTheTear) {
  Page page = page_with({0x1002018});
  page.copy_from(page_with({0x3002018}), 0, 512);
  EXPECT_EQ(page.header.xlp_pageaddr, Lsn{0x3002000});
  EXPECT_EQ(page.piece_at(511)->record.inserted_at, Lsn{0x3002018});
  EXPECT_EQ(page.piece_at(512)->record.inserted_at, Lsn{0x1002018});
  EXPECT_EQ(page.piece_at(512)->from, 488U);
  EXPECT_EQ(page.piece_at(2024), nullptr);
}

TEST(Workload, IsReadInAnyCaseAndWrittenOneWay) {
  EXPECT_EQ(workload_text(parse_workload(" Commit:8kB, commit:8192 FLUSH|2*async:24\r\nswitch")),
            "2*commit:8192 flush | 2*async:24 switch");
}

TEST(Workload, OneListIsDealtInTurn) {
  EXPECT_EQ(workload_text(deal(parse_workload("commit:30 insert:40 switch"), 2)),
            "commit:30 switch | insert:40");
  EXPECT_THROW(deal(parse_workload("flush | flush"), 3), sim::InputError);
}

TEST(Workload, RefusesWhatNoServerCouldDo) {
  for (const char* text : {"comit:100", "commit", "flush:1", "commit:23", "commit:1TB", "0*flush",
                           "1000000*flush flush"}) {
    EXPECT_THROW(parse_workload(text), sim::InputError) << text;
  }
}

}  // namespace
}  // namespace walsim::model
