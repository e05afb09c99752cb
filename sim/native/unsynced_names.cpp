#include "sim/native/unsynced_names.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

namespace walsim::sim::native {
namespace {

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

int make_folder(int parent, const std::string& name) {
  mkdirat(parent, name.c_str(), S_IRWXU);
  return openat(parent, name.c_str(), kFolderFlags);
}

std::string name_on_shelf(Inode inode) { return std::to_string(static_cast<ino_t>(inode)); }

}  // namespace

std::string UnsyncedNames::Loss::text() const {
  if (from.empty()) return "the creation of " + to;
  return to.empty() ? "the unlinking of " + from
                    : fmt::format("the renaming of {} to {}", from, to);
}

// Whichever earlier changes were lost, a renamed file has one name afterwards.
void UnsyncedNames::Change::apply_to(Names& names) const {
  if (from) {
    const auto old = names.at(*from) == inode
                         ? names.find(*from)
                         : std::ranges::find(names, inode, &Names::value_type::second);
    if (old != names.end()) old->second = {};
  }
  if (to) names.at(*to) = inode;
}

UnsyncedNames::UnsyncedNames(const Sandbox& sandbox, const std::string& shelf)
    : sandbox_(sandbox), shelf_(make_folder(sandbox.home(), shelf), "make " + shelf) {}

Inode UnsyncedNames::inode_of(const Name& name) const {
  return inode_at(folders_.at(name.folder).number(), name.entry);
}

// False for a folder, which can have no second name.
bool UnsyncedNames::shelve(const Name& name, Inode inode) {
  const int folder = folders_.at(name.folder).number();
  if (!shelved_.contains(inode) &&
      linkat(folder, name.entry.c_str(), shelf_.number(), name_on_shelf(inode).c_str(), 0) < 0) {
    return false;
  }
  shelved_.insert(inode);
  return true;
}

void UnsyncedNames::before_change(const std::vector<std::string>& paths) {
  before_.clear();
  for (const std::filesystem::path path : paths) {
    const Name name{inode_at(sandbox_.home(), path.parent_path() / "."), path.filename()};
    if (name.folder == Inode{}) return before_.clear();
    if (!folders_.contains(name.folder)) {
      folders_.try_emplace(
          name.folder, openat(sandbox_.home(), (path.parent_path() / ".").c_str(), kFolderFlags),
          "open the folder of " + path.string());
    }
    before_.push_back({path, name, inode_of(name)});
    if (before_.back().inode != Inode{}) shelve(name, before_.back().inode);
  }
}

void UnsyncedNames::after_change(const Process& author) {
  if (before_.empty()) return;
  Change change{.inode = {}, .from = {}, .to = {}, .loss = {"", "", &author}};
  Inode removed_folder{};
  for (const auto& [path, name, old] : std::exchange(before_, {})) {
    const Inode now = inode_of(name);
    if (now == old) continue;
    synced_.try_emplace(name, old);
    change.inode = now != Inode{} ? now : old;
    (now != Inode{} ? change.to : change.from) = name;
    (now != Inode{} ? change.loss.to : change.loss.from) = path;
    if (old != Inode{} && !shelved_.contains(old)) removed_folder = old;
  }
  if (change.inode != Inode{}) changes_.push_back(change);
  // A folder that is gone cannot be brought back.
  if (removed_folder != Inode{} && (!change.to || change.inode != removed_folder)) {
    save_folder(removed_folder, false);
    save(
        [&](const Change& each) {
          return each.inode == removed_folder || &each == &changes_.back();
        },
        false);
  }
  tidy();
}

bool UnsyncedNames::concern(Inode inode) const {
  return std::ranges::any_of(
      changes_, [&](const Change& each) { return each.inode == inode || each.is_in(inode); });
}

void UnsyncedNames::save_folder(Inode folder, bool with_earlier) {
  save([&](const Change& each) { return each.is_in(folder); }, with_earlier);
}

void UnsyncedNames::save_up_to(Inode file) {
  save([&](const Change& each) { return each.inode == file; }, true);
}

void UnsyncedNames::save_all() {
  save([](const Change& /*each*/) { return true; }, true);
}

void UnsyncedNames::save(FunctionRef<bool(const Change&)> is_wanted, bool with_earlier) {
  // What came earlier to the same file must not be done to it again afterwards.
  std::set<Inode> files;
  std::vector<bool> is_saved(changes_.size());
  for (std::size_t i = changes_.size(); i-- > 0;) {
    is_saved[i] = is_wanted(changes_[i]) || files.contains(changes_[i].inode) ||
                  (with_earlier && !files.empty());
    if (is_saved[i]) files.insert(changes_[i].inode);
  }
  if (files.empty()) return;
  std::vector<Change> left;
  for (std::size_t i = 0; i < changes_.size(); ++i)
    is_saved[i] ? changes_[i].apply_to(synced_) : left.push_back(changes_[i]);
  changes_ = std::move(left);
  tidy();
}

// Forgets the names and files that no change is about any longer.
void UnsyncedNames::tidy() {
  std::erase_if(synced_, [&](const auto& name) {
    return std::ranges::none_of(changes_, [&](const Change& each) {
      return each.from == name.first || each.to == name.first;
    });
  });
  std::erase_if(shelved_, [&](Inode inode) {
    const bool is_needed = std::ranges::count(changes_, inode, &Change::inode) > 0 ||
                           std::ranges::count(synced_, inode, &Names::value_type::second) > 0;
    if (!is_needed) unlinkat(shelf_.number(), name_on_shelf(inode).c_str(), 0);
    return !is_needed;
  });
}

std::vector<UnsyncedNames::Loss> UnsyncedNames::lose_some(Luck luck, bool in_order) {
  const std::vector<bool> is_lost = luck.losses(changes_.size(), in_order);
  std::vector<Loss> losses;
  for (std::size_t i = 0; i < changes_.size(); ++i)
    is_lost[i] ? losses.push_back(changes_[i].loss) : changes_[i].apply_to(synced_);

  const auto must = [](int result) {
    if (result < 0) system_failure("undo a change to a folder");
  };
  for (const auto& [name, wanted] : synced_) {
    const Inode now = inode_of(name);
    const int folder = folders_.at(name.folder).number();
    if (now == wanted || now == Inode{}) continue;
    must(shelve(name, now)
             ? unlinkat(folder, name.entry.c_str(), 0)
             : renameat(folder, name.entry.c_str(), shelf_.number(), name_on_shelf(now).c_str()));
  }
  for (const auto& [name, wanted] : synced_) {
    const int folder = folders_.at(name.folder).number();
    const std::string kept = name_on_shelf(wanted);
    if (inode_of(name) == wanted) continue;
    must(shelved_.contains(wanted)
             ? linkat(shelf_.number(), kept.c_str(), folder, name.entry.c_str(), 0)
             : renameat(shelf_.number(), kept.c_str(), folder, name.entry.c_str()));
  }
  changes_.clear();
  tidy();
  return losses;
}

}  // namespace walsim::sim::native
