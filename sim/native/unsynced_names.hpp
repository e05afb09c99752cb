// The creations, renames and unlinks of real files that no sync has saved yet. Each reaches the
// disk whole or not at all.
#pragma once

#include <set>

#include "sim/base/function_ref.hpp"
#include "sim/native/luck.hpp"
#include "sim/native/process.hpp"
#include "sim/native/sandbox.hpp"

namespace walsim::sim::native {

// Paths are from the sandbox's writable folder, and the sandbox must outlive it.
class UnsyncedNames : Pinned {
 public:
  // Makes the folder `shelf`, which keeps the files that have lost their names.
  UnsyncedNames(const Sandbox& sandbox, const std::string& shelf);

  // Around a call that may change what these paths lead to. The second may also come alone.
  void before_change(const std::vector<std::string>& paths);
  void after_change(const Process& author);

  // Whether there is a change to this file, or in this folder.
  [[nodiscard]] bool concern(Inode inode) const;

  void save_folder(Inode folder, bool with_earlier);
  void save_up_to(Inode file);
  void save_all();

  struct Loss {
    [[nodiscard]] std::string text() const;

    std::string from;  // empty for a creation
    std::string to;    // empty for an unlink
    const Process* author;
  };

  // With `in_order`, no change is kept that came after a lost one.
  std::vector<Loss> lose_some(Luck luck, bool in_order);

 private:
  // A folder may be renamed too, so a path would not do.
  struct Name {
    auto operator<=>(const Name&) const = default;

    Inode folder;
    std::string entry;
  };
  using Names = std::map<Name, Inode>;

  struct Change {
    [[nodiscard]] bool is_in(Inode folder) const {
      return (from && from->folder == folder) || (to && to->folder == folder);
    }
    void apply_to(Names& names) const;

    Inode inode;
    std::optional<Name> from;
    std::optional<Name> to;
    Loss loss;
  };

  struct Before {
    std::string path;
    Name name;
    Inode inode;
  };

  [[nodiscard]] Inode inode_of(const Name& name) const;
  bool shelve(const Name& name, Inode inode);
  void save(FunctionRef<bool(const Change&)> is_wanted, bool with_earlier);
  void tidy();

  const Sandbox& sandbox_;
  FileDescriptor shelf_;
  std::map<Inode, FileDescriptor> folders_;
  Names synced_;  // as the disk has the names that changes touch
  std::vector<Change> changes_;
  std::vector<Before> before_;
  std::set<Inode> shelved_;
};

}  // namespace walsim::sim::native
