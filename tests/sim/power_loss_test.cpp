// The disk's fault model: all that a power loss can leave behind, and nothing else.
#include <gtest/gtest.h>

#include <set>

#include "sim/process/execution.hpp"
#include "sim/process/fs/filesystem.hpp"

namespace walsim::sim {
namespace {

// A block is a string, and each of its two letters a sector.
using Disk = FileSystem<std::string, std::string>;
using Outcomes = std::set<std::string>;
using Work = std::function<void(Disk&)>;

constexpr std::uint32_t kMostChoices = 4;
constexpr std::uint32_t kMostAnswers = 3;

void cut_power(Disk& disk) {
  const auto copy = [](std::string& to, const std::string& from, std::size_t sector) {
    to[sector] = from[sector];
  };
  disk.lose_unsynced_names();
  disk.lose_unsynced_writes({2, copy}, [](const auto& /*name*/, const auto& /*sectors*/) {});
}

// Such as "f=oo g=ab".
std::string listing(const Disk& disk) {
  std::string text;
  for (const auto& [name, inode] : disk.directory().entries) {
    text += (text.empty() ? "" : " ") + name + "=" + disk.contents(inode).block(0);
  }
  return text;
}

std::string outcome(const Work& work, const std::vector<std::uint32_t>& answers) {
  System system;
  auto& disk = system.make<Disk>(system, "disk", std::size_t{3});
  disk.add("f").edit().edit_block(0) = "oo";
  disk.track_unsynced();
  const ProcessId id = system.spawn("user", [&] {
    work(disk);
    atomic({.operation = "crash"}, [&] { cut_power(disk); });
  });
  Execution run(system);
  run.start();
  while (run.readiness(id) == Readiness::ready) run.step(id, answers);
  return listing(disk);
}

// Starts from a durable file f that holds "oo".
Outcomes after(const Work& work) {
  Outcomes outcomes;
  std::vector<std::uint32_t> answers(kMostChoices);
  for (std::size_t digit = 0; digit < kMostChoices;) {
    outcomes.insert(outcome(work, answers));
    for (digit = 0; digit < kMostChoices && ++answers[digit] == kMostAnswers;) answers[digit++] = 0;
  }
  return outcomes;
}

Descriptor<std::string> write(Disk& disk, const std::string& name, const std::string& block) {
  const Descriptor<std::string> file = disk.open(name).value_or(Descriptor<std::string>{});
  disk.pwrite(file, [&](Disk::Contents& contents) { contents.edit_block(0) = block; });
  return file;
}

TEST(PowerLoss, KeepsAnySubsetOfUnsyncedSectors) {
  EXPECT_EQ(after([](Disk& disk) { write(disk, "f", "ab"); }),
            (Outcomes{"f=ab", "f=ao", "f=ob", "f=oo"}));
}

TEST(PowerLoss, LeavesASectorAsItWasAtAnyTimeSinceTheLastSync) {
  const auto work = [](Disk& disk) {
    disk.fsync(write(disk, "f", "ax"));
    write(disk, "f", "bx");
    write(disk, "f", "cx");
  };
  EXPECT_EQ(after(work), (Outcomes{"f=ax", "f=bx", "f=cx"}));
}

TEST(PowerLoss, AFailedSyncMakesNothingDurable) {
  EXPECT_EQ(after([](Disk& disk) { disk.fsync(write(disk, "f", "ao"), [] { return true; }); }),
            (Outcomes{"f=ao", "f=oo"}));
}

TEST(PowerLoss, SyncingAFileDoesNotSaveItsName) {
  const auto work = [](Disk& disk) {
    disk.rename("f", "g");
    disk.fsync(write(disk, "g", "ab"));
  };
  EXPECT_EQ(after(work), (Outcomes{"f=ab", "g=ab"}));
}

TEST(PowerLoss, SyncingTheDirectoryDoesNotSaveARenamedFileFromItsOldBytes) {
  const auto work = [](Disk& disk) {
    disk.rename("f", "g");
    write(disk, "g", "ao");
    disk.fsync_directory();
  };
  EXPECT_EQ(after(work), (Outcomes{"g=ao", "g=oo"}));
}

TEST(PowerLoss, KeepsAnySubsetOfDirectoryChanges) {
  const auto work = [](Disk& disk) {
    disk.unlink("f");
    disk.create("g");
  };
  EXPECT_EQ(after(work), (Outcomes{"", "f=oo", "g=", "f=oo g="}));
}

TEST(PowerLoss, TakesNothingAfterSyncfs) {
  const auto work = [](Disk& disk) {
    write(disk, "f", "ab");
    disk.rename("f", "g");
    disk.syncfs();
  };
  EXPECT_EQ(after(work), Outcomes{"g=ab"});
}

}  // namespace
}  // namespace walsim::sim
