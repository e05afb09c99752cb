#include "real/platform/placement.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "real/diff/c_lines.hpp"

namespace walsim::real {
namespace {

using sim::native::DebugInfo;

// How far below removed lines the next one with code is looked for.
constexpr LineNumber kFarthestFromRemoval = 30;

// Each run of lines that a diff shows, if it has a change in it.
std::vector<Passage> changed_passages(const ChangedFile& file) {
  std::vector<Passage> passages;
  bool has_change = true;
  for (const auto& [number, line] : file.lines) {
    if (!file.lines.contains(number - 1)) {
      if (!std::exchange(has_change, false)) passages.pop_back();
      passages.push_back({number});
    }
    passages.back().lines.push_back(line.text);
    has_change |= line.is_added || line.follows_removal;
  }
  if (!has_change) passages.pop_back();
  return passages;
}

class FilePlacement {
 public:
  FilePlacement(const ChangedFile& file, const Diff& diff, const DebugInfo& info,
                const Server& server, Focus& focus)
      : file_(file),
        info_(info),
        compiled_(*info.source(file.path)),
        server_(server),
        focus_(focus) {
    const std::filesystem::path given = diff.source / file.path;
    path_ = diff.source != "." || !exists(compiled_.path) ? given : compiled_.path;
    text_ = lines_of_file(path_);
    is_as_built_ = !text_.empty() && exists(compiled_.path) && equivalent(path_, compiled_.path) &&
                   last_write_time(path_) <=
                       std::filesystem::last_write_time(server.installation.program("postgres"));
  }

  void place(const Passage& passage) {
    const std::optional<LineNumber> found = passage.find_in(text_);
    const std::optional<LineNumber> unpatched = found ? std::nullopt : shift_in_original(passage);
    if (unpatched && is_as_built_) {
      throw sim::InputError(fmt::format(
          "the build lacks the diff: it was made from {}, which is unchanged at line {}",
          path_.string(), passage.start + *unpatched));
    }
    const LineNumber shift = found ? *found - passage.start : unpatched.value_or(0);
    if ((!found && is_as_built_) || !fits(passage, shift)) {
      return focus_.not_found.push_back(fmt::format("{}:{}", file_.path, passage.start));
    }
    if (!found) {
      doubt(
          "no source with the diff in it was at hand (--source), so only the debug information "
          "says that the build has it");
    } else if (!is_as_built_) {
      doubt(
          "the source is newer than the build or lies elsewhere, so only the debug information "
          "says that the build has the diff");
    }
    for (LineNumber i = passage.start; file_.lines.contains(i); ++i) {
      if (file_.lines.at(i).is_added) add_statement_with(i, shift);
      if (file_.lines.at(i).follows_removal) add_statement_after(i, shift);
    }
  }

 private:
  // A hunk has moved as far in the file without the diff as in that with it.
  [[nodiscard]] std::optional<LineNumber> shift_in_original(const Passage& passage) const {
    const Passage& nearest = *std::ranges::min_element(
        file_.originals, {},
        [&](const Passage& each) { return std::abs(each.start - passage.start); });
    const std::optional<LineNumber> found = nearest.find_in(text_);
    return found ? std::optional(*found - nearest.start) : std::nullopt;
  }

  // No statement may begin in a comment, or in another function.
  [[nodiscard]] bool fits(const Passage& passage, LineNumber shift) const {
    for (LineNumber i = passage.start; file_.lines.contains(i); ++i) {
      const DiffLine& line = file_.lines.at(i);
      if (!compiled_.statements.contains(i + shift)) continue;
      const std::string function = info_.code_of(compiled_, i + shift).function;
      const bool is_other =
          !function.empty() && !line.function.empty() && function != line.function;
      if (is_other || is_blank_or_comment(line.text)) return false;
    }
    return true;
  }

  void add_statement_with(LineNumber number, LineNumber shift) {
    while (!add_line(number, shift) && file_.lines.contains(number - 1) &&
           is_continued(file_.lines.at(number - 1).text, file_.lines.at(number).text)) {
      --number;
    }
  }

  void add_statement_after(LineNumber first, LineNumber shift) {
    const std::string& function = file_.lines.at(first).function;
    for (LineNumber i = first; i < first + kFarthestFromRemoval; ++i) {
      const DebugInfo::Code code = info_.code_of(compiled_, i + shift);
      if (code.sites.empty()) continue;
      if (function.empty() || code.function == function) add_line(i, shift);
      return;
    }
  }

  // False if it has no code.
  bool add_line(LineNumber number, LineNumber shift) {
    const DebugInfo::Code code = info_.code_of(compiled_, number + shift);
    const auto shown = file_.lines.find(number);
    ChangedLine line{file_.path,
                     number + shift,
                     code.function,
                     shown != file_.lines.end() ? std::string(sim::trim(shown->second.text)) : "",
                     {}};
    for (const sim::native::Site site : code.sites) {
      if (server_.code.has_code_at(site)) line.places.push_back(server_.code.name_of(site));
    }
    if (line.places.empty()) return false;
    if (taken_.insert(line.number).second) focus_.lines.push_back(std::move(line));
    return true;
  }

  void doubt(const std::string& text) {
    if (std::ranges::count(focus_.doubts, text) == 0) focus_.doubts.push_back(text);
  }

  const ChangedFile& file_;
  const DebugInfo& info_;
  const DebugInfo::Source& compiled_;
  const Server& server_;
  Focus& focus_;
  std::filesystem::path path_;
  Lines text_;
  bool is_as_built_ = false;
  std::set<LineNumber> taken_;
};

Focus entries_of(const Diff& diff, const Server& server) {
  Focus focus;
  for (const ChangedFile& file : diff.files) {
    for (const std::string& function : file.functions) {
      if (server.code.function(function))
        focus.lines.push_back({file.path, 0, function, "", {function}});
    }
  }
  return focus;
}

}  // namespace

Focus place_diff(const Diff& diff, const Server& server) {
  std::vector<std::string> paths;
  for (const ChangedFile& file : diff.files) paths.push_back(file.path);
  const DebugInfo info(server.installation.program("postgres"), paths);
  if (!info.exists()) return entries_of(diff, server);
  Focus focus{.knows_lines = true};
  for (const ChangedFile& file : diff.files) {
    if (!file.is_c()) continue;
    if (info.source(file.path) == nullptr) {
      if (!file.functions.empty() || file.nameless_hunks > 0) focus.not_built.push_back(file.path);
      continue;
    }
    for (const LineNumber number : file.bare_removals)
      focus.not_found.push_back(
          fmt::format("{}:{} (a removal with no context after it)", file.path, number));
    FilePlacement placement(file, diff, info, server, focus);
    for (const Passage& passage : changed_passages(file)) placement.place(passage);
  }
  return focus;
}

}  // namespace walsim::real
