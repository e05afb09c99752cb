// What the page cache has and the disk may not, and which of it outlives a power loss.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/process/event.hpp"
#include "sim/process/fs/file.hpp"

namespace walsim::sim {

// How the disk divides a block. Each sector is written whole or not at all.
template <class Block>
struct Sectors {
  std::size_t per_block = 1;
  FunctionRef<void(Block& to, const Block& from, std::size_t sector)> copy;
};

// What a file's blocks held before each write since the last fsync, oldest first.
template <class Block>
struct UnsyncedWrites {
  std::vector<std::pair<std::size_t, Block>> overwritten;
  std::vector<std::size_t> stranded{};  // blocks that no sync writes, until they are written again

  void sync() {
    std::erase_if(overwritten,
                  [&](const auto& old) { return std::ranges::count(stranded, old.first) == 0; });
  }

  void strand() {
    for (const auto& old : overwritten) stranded.push_back(old.first);
    std::ranges::sort(stranded);
    stranded.erase(std::unique(stranded.begin(), stranded.end()), stranded.end());
  }

  void record(const File<Block>& before, const File<Block>& after) {
    for (std::size_t number = 0; number < after.size(); ++number) {
      if (before.block(number) != after.block(number)) {
        overwritten.emplace_back(number, before.block(number));
      }
    }
  }

  // Leaves each sector as it was at any moment since the last fsync. Returns the sectors, counted
  // from the start of the file, that are not as they were last written.
  std::vector<std::size_t> lose_some(File<Block>& file, const Sectors<Block>& sectors) const {
    std::vector<std::size_t> lost;
    for (std::size_t number = 0; number < file.size(); ++number) {
      for (std::size_t sector = 0; sector < sectors.per_block; ++sector) {
        const std::vector<Block> all = versions(file.block(number), number, sector, sectors);
        const auto kept =
            choose("how many writes does the sector lose", static_cast<std::uint32_t>(all.size()));
        if (kept == 0) continue;
        file.edit_block(number) = all[kept];
        lost.push_back(number * sectors.per_block + sector);
      }
    }
    return lost;
  }

  bool operator==(const UnsyncedWrites&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(overwritten, stranded); }
  friend std::string to_string(const UnsyncedWrites& self) {
    std::vector<std::size_t> numbers;
    for (const auto& entry : self.overwritten) numbers.push_back(entry.first);
    if (numbers.empty()) return "nothing";
    return "writes to blocks " + show(numbers) +
           (self.stranded.empty() ? "" : ", marked clean: " + show(self.stranded));
  }
  friend Structure to_structure(const UnsyncedWrites& self) {
    return Structure(self.overwritten.size());
  }

 private:
  // `block` with each distinct content that the sector has had, newest first.
  [[nodiscard]] std::vector<Block> versions(const Block& block, std::size_t number,
                                            std::size_t sector,
                                            const Sectors<Block>& sectors) const {
    std::vector<Block> all{block};
    for (auto old = overwritten.rbegin(); old != overwritten.rend(); ++old) {
      if (old->first != number) continue;
      Block torn = block;
      sectors.copy(torn, old->second, sector);
      if (std::find(all.begin(), all.end(), torn) == all.end()) all.push_back(std::move(torn));
    }
    return all;
  }
};

// A creation, a rename or an unlink. It reaches the disk whole or not at all.
template <class Name>
struct DirectoryChange {
  Inode inode{};
  std::optional<Name> from;
  std::optional<Name> to;

  // The file has at most one name afterwards, whichever earlier changes were lost.
  void apply_to(Directory<Name>& directory) const {
    if (const std::optional<Name> name = directory.name_of(inode)) directory.remove(*name);
    if (to) directory.link(*to, inode);
  }

  bool operator==(const DirectoryChange&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(inode, from, to); }
  friend std::string to_string(const DirectoryChange& self) {
    if (!self.from) return "the creation of " + show(self.to);
    if (!self.to) return "the unlinking of " + show(self.from);
    return "the renaming of " + show(self.from) + " to " + show(self.to);
  }
};

// A directory as of its last fsync, and the changes since then, oldest first.
template <class Name>
struct UnsyncedNames {
  Directory<Name> synced;  // empty while there are no changes
  std::vector<DirectoryChange<Name>> changes;

  void record(const Directory<Name>& before, const DirectoryChange<Name>& change) {
    if (changes.empty()) synced.entries = before.entries;
    changes.push_back(change);
  }

  // Keeps any subset of the changes, and returns the others.
  std::vector<DirectoryChange<Name>> lose_some(Directory<Name>& directory) const {
    std::vector<DirectoryChange<Name>> lost;
    if (!changes.empty()) directory.entries = synced.entries;
    for (const DirectoryChange<Name>& change : changes) {
      if (choose("is the directory change lost", 2) == 0) {
        change.apply_to(directory);
      } else {
        lost.push_back(change);
      }
    }
    return lost;
  }

  bool operator==(const UnsyncedNames&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(synced, changes); }
  friend std::string to_string(const UnsyncedNames& self) {
    return self.changes.empty() ? "nothing" : show(self.changes);
  }
};

}  // namespace walsim::sim
