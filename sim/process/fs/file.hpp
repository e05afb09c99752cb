// The values that a filesystem's cells hold.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/base/show.hpp"
#include "sim/base/structure.hpp"

namespace walsim::sim {

enum class Inode : std::uint32_t {};

// An open file. It is a plain value, and needs no closing.
template <class Name>
struct Descriptor {
  Inode inode{};
  Name opened_as{};

  bool operator==(const Descriptor&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(inode, opened_as); }
  friend std::string to_string(const Descriptor& self) { return "open on " + show(self.opened_as); }
};

// A sequence of blocks, of which those never written read as Block{}.
template <class Block>
class File {
 public:
  [[nodiscard]] const Block& block(std::size_t number) const {
    static const Block unwritten{};
    return number < blocks_.size() ? blocks_[number] : unwritten;
  }

  Block& edit_block(std::size_t number) {
    if (number >= blocks_.size()) blocks_.resize(number + 1);
    return blocks_[number];
  }

  [[nodiscard]] std::size_t size() const { return blocks_.size(); }

  bool operator==(const File&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(blocks_); }

  friend std::string to_string(const File& self) {
    if (self.blocks_.size() <= kMostShown) return show(self.blocks_);
    return show(self.blocks_.size()) + " blocks, checksum " + show(mix(0, self) % 100000000);
  }

  // How many blocks there are and, if they are few, each of them.
  friend Structure to_structure(const File& self) {
    if (self.size() == 0) return Structure::list({});
    if (self.size() > kMostShown) return Structure::list({Structure(self.size())});
    return Structure::list({Structure(self.size()), structure_of(self.blocks_)});
  }

 private:
  static constexpr std::size_t kMostShown = 4;

  std::vector<Block> blocks_;
};

// Which name stands for which file. No inode is ever used twice.
template <class Name>
struct Directory {
  std::vector<std::pair<Name, Inode>> entries;  // in order of name
  std::uint32_t inodes_used = 0;

  [[nodiscard]] std::optional<Inode> find(const Name& name) const {
    const auto entry = place_of(name);
    if (entry == entries.end() || entry->first != name) return std::nullopt;
    return entry->second;
  }

  std::optional<Inode> remove(const Name& name) {
    const std::optional<Inode> inode = find(name);
    if (inode) entries.erase(place_of(name));
    return inode;
  }

  void link(const Name& name, Inode inode) {
    remove(name);
    entries.insert(place_of(name), {name, inode});
  }

  [[nodiscard]] std::optional<Name> name_of(Inode inode) const {
    for (const auto& entry : entries) {
      if (entry.second == inode) return entry.first;
    }
    return std::nullopt;
  }

  Inode allocate() { return static_cast<Inode>(inodes_used++); }

  [[nodiscard]] auto place_of(const Name& name) const {
    return std::partition_point(entries.begin(), entries.end(),
                                [&](const auto& entry) { return entry.first < name; });
  }

  bool operator==(const Directory&) const = default;
  [[nodiscard]] auto fields() const { return std::tie(entries, inodes_used); }
  friend std::string to_string(const Directory& self) { return show(self.entries); }
  friend Structure to_structure(const Directory& self) {
    std::vector<Structure> all;
    for (const auto& [name, inode] : self.entries) {
      all.push_back(Structure::list({structure_of(name), structure_of(inode)}));
    }
    return Structure::list(std::move(all));
  }
};

}  // namespace walsim::sim
