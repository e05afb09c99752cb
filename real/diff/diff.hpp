// What a unified diff, or a series of them, does to PostgreSQL's source. libgit2 would read only
// Git's own, and none that a mailer has touched.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace walsim::real {

using Lines = std::vector<std::string>;

// Counted from 1.
using LineNumber = std::int64_t;

// Lines in a row, and where a diff says that they begin.
struct Passage {
  // Where `file` has them, whatever their white space. Of several places, the nearest.
  [[nodiscard]] std::optional<LineNumber> find_in(const Lines& file) const;

  LineNumber start = 0;
  Lines lines{};
};

struct DiffLine {
  std::string text;
  std::string function{};        // empty if there is none, or it is not known
  bool is_added = false;         // and no comment
  bool follows_removal = false;  // of code, with none in its place
};

struct ChangedFile {
  [[nodiscard]] bool is_c() const { return path.ends_with(".c") || path.ends_with(".h"); }

  std::string path;                         // from the top of the tree
  std::map<LineNumber, DiffLine> lines{};   // all that the diff shows, as the series leaves them
  std::vector<Passage> originals{};         // each hunk before the change
  std::vector<LineNumber> bare_removals{};  // within a function, with no line after them to go by
  std::vector<std::string> functions{};     // that change in more than their comments
  std::size_t nameless_hunks = 0;           // that change a function whose name cannot be told
  bool changes_declarations = false;        // anything but comments outside functions
};

struct Diff {
  // Adds the next of a series. A hunk that does not name its function is looked for below `source`.
  // Throws InputError if `text` has no diff, or a damaged one.
  void add(std::string_view text);

  std::filesystem::path source = ".";
  std::vector<ChangedFile> files{};
};

// None if it cannot be read.
Lines lines_of_file(const std::filesystem::path& path);

}  // namespace walsim::real
