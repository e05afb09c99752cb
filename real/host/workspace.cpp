#include "real/host/workspace.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace walsim::real {
namespace {

namespace fs = std::filesystem;

// A socket's whole path may have 107 bytes.
constexpr std::size_t kLongestParent = 60;
constexpr int kFirstMajorWithChecksumsByDefault = 18;

// Not `postgres`, which could write to the machine's real clusters.
std::optional<Account> server_account() {
  if (geteuid() != 0) return std::nullopt;
  const passwd* entry = getpwnam("nobody");
  if (entry == nullptr) {
    throw sim::InputError(
        "PostgreSQL refuses to run as root, and there is no user \"nobody\". Run as another user.");
  }
  return Account{entry->pw_name, entry->pw_uid, entry->pw_gid};
}

// The path goes into SQL, lists of hosts and initdb's shell commands, so it must be plain.
bool suits_a_cluster(const std::string& folder) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '.' || c == '-' || c == '_';
  };
  if (!folder.starts_with('/') || folder.size() > kLongestParent ||
      !std::all_of(folder.begin(), folder.end(), is_plain)) {
    return false;
  }
  for (Path path = folder; geteuid() == 0 && path.has_relative_path(); path = path.parent_path()) {
    if ((fs::status(path).permissions() & fs::perms::others_exec) == fs::perms::none) return false;
  }
  return true;
}

// If this program is killed, the janitor's input ends. The pause lets the server stop first.
Launch janitor_for(const Path& folder) {
  return {
      .words = {"/bin/sh", "-c",
                "PATH=/usr/bin:/bin:$PATH; read -r line; sleep 1; rm -rf -- \"$1\"", "sh", folder},
      .stop_signal = SIGKILL,
      .survives_a_kill = true};
}

}  // namespace

Workspace::Folder::Folder() {
  const std::string wanted = environment_variable("TMPDIR");
  const std::string parent = suits_a_cluster(wanted) ? wanted : "/tmp";
  std::string name = parent + "/walsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) sim::system_failure("make a folder in " + parent);
  path = name;
}

Workspace::Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Workspace::Workspace(Installation installation)
    : postgres(std::move(installation)),
      account_(server_account()),
      janitor_(janitor_for(folder_.path)) {
  fs::create_directory(home());
  fs::permissions(home(), fs::perms::owner_all);
  if (account_) {
    fs::permissions(folder_.path, fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
    if (chown(home().c_str(), account_->uid, account_->gid) != 0) {
      sim::system_failure(fmt::format("give {} to the user {}", home().string(), account_->name));
    }
  }

  std::vector<std::string> words{postgres.program("initdb"),
                                 "--pgdata",
                                 data(),
                                 "--username",
                                 kSuperuser,
                                 "--auth-local=trust",
                                 "--auth-host=reject",
                                 "--no-sync",
                                 "--no-locale",
                                 "--wal-segsize=1"};
  if (postgres.major >= kFirstMajorWithChecksumsByDefault)
    words.emplace_back("--no-data-checksums");
  try {
    run(words);
  } catch (const sim::InputError& error) {
    if (!account_) throw;
    throw sim::InputError(
        fmt::format("{}\nIt ran as the user {}, who must be able to read the whole installation.",
                    error.what(), account_->name));
  }
}

Launch Workspace::launch(std::vector<std::string> words) const {
  return {std::move(words), account_};
}

void Workspace::run(std::vector<std::string> words, std::string_view input) const {
  Child::run(launch(std::move(words)), input);
}

}  // namespace walsim::real
