// A temporary folder for one throw-away cluster, which goes away however this program ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "real/host/installation.hpp"

namespace walsim::real {

// The one user and the one database of every cluster that walsim makes.
inline constexpr const char* kSuperuser = "walsim";
inline constexpr const char* kDatabase = "postgres";

// Any server in it must have ended before it goes.
class Workspace : sim::Pinned {
 public:
  // Runs initdb, with 1 MB segments and no data checksums.
  explicit Workspace(Installation installation);

  // For files that the server only reads.
  [[nodiscard]] Path shared(std::string_view name) const { return folder_.path / name; }

  // Only the server's account and root can enter this one, which also holds the socket.
  [[nodiscard]] Path home() const { return shared("server"); }
  [[nodiscard]] Path data() const { return home() / "data"; }

  // As the server's account: `nobody` if this program runs as root.
  [[nodiscard]] Launch launch(std::vector<std::string> words) const;
  void run(std::vector<std::string> words, std::string_view input = "") const;

  const Installation postgres;

 private:
  struct Folder : sim::Pinned {
    Folder();
    ~Folder();

    Path path;
  };

  std::optional<Account> account_;
  Folder folder_;
  Child janitor_;
};

}  // namespace walsim::real
