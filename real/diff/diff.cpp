#include "real/diff/diff.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <span>

#include "real/diff/c_lines.hpp"
#include "sim/base/errors.hpp"
#include "sim/base/text.hpp"

namespace walsim::real {
namespace {

using sim::InputError;

struct Hunk {
  Passage before;
  Passage after;
  std::string heading;
  Lines marked{};  // each with its space, - or +
};

// Without the colours that `git diff --color` leaves in a file. White space is kept.
Lines plain_lines(std::string_view text) {
  Lines lines(1);
  bool is_in_colour = false;
  for (const char c : text) {
    is_in_colour |= c == '\033';
    if (c == '\n') lines.emplace_back();
    if (c != '\n' && !is_in_colour) lines.back() += c;
    is_in_colour &= c != 'm' && c != '\n';
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

// Of a line such as "+++ b/src/backend/main/main.c", which may end with a tab and a time.
std::string path_in(std::string_view header) {
  const std::string path(sim::trim(header.substr(4, header.find('\t', 4) - 4)));
  // The tree may itself lie below a folder of either name.
  std::optional<std::size_t> top;
  for (const std::string_view folder : {"/contrib/", "/src/"}) {
    if (const std::size_t at = ("/" + path).rfind(folder); at != std::string::npos)
      top = std::max(top.value_or(0), at);
  }
  if (top) return path.substr(*top);
  return path.starts_with("a/") || path.starts_with("b/") ? path.substr(2) : path;
}

// Stands for a line past the file's end, given how many each side of the hunk lacks. Editors take
// empty lines of context from there, and any other loss gets a mark that is refused.
std::string lost_line(std::size_t before, std::size_t after) {
  constexpr std::size_t kContext = 3;
  return before == after && before <= kContext ? " " : "?";
}

// `at` is the index of its first line, and becomes that of the line after it.
Hunk read_hunk(const Lines& lines, std::size_t& at) {
  static const std::regex form(R"(@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?)");
  const std::size_t first = at;
  std::smatch parts;
  if (!std::regex_search(lines[at++], parts, form, std::regex_constants::match_continuous))
    throw InputError(fmt::format("line {}: this is not the first line of a hunk", at));
  const auto count = [&](std::size_t i) { return parts[i].matched ? std::stoul(parts[i]) : 1; };
  // An empty range is named by the line before it.
  const auto start = [&](std::size_t i) {
    return std::stol(parts[i]) + (count(i + 1) == 0 ? 1 : 0);
  };
  Hunk hunk{{start(1)}, {start(3)}, parts.suffix()};
  while (hunk.before.lines.size() < count(2) || hunk.after.lines.size() < count(4)) {
    std::string line = at < lines.size() ? lines[at++]
                                         : lost_line(count(2) - hunk.before.lines.size(),
                                                     count(4) - hunk.after.lines.size());
    if (line.starts_with('\\')) continue;
    // Editors and mailers take the space from an empty line.
    if (line.empty() || line.front() == '\t') line.insert(0, " ");
    if (line.front() == ' ' || line.front() == '-') hunk.before.lines.push_back(line.substr(1));
    if (line.front() == ' ' || line.front() == '+') hunk.after.lines.push_back(line.substr(1));
    if (std::string_view(" -+").find(line.front()) == std::string_view::npos ||
        hunk.before.lines.size() > count(2) || hunk.after.lines.size() > count(4)) {
      throw InputError(
          fmt::format("line {}: the hunk of line {} does not have as many lines as it says. Was "
                      "the diff cut short, or were its lines wrapped?",
                      at, first + 1));
    }
    hunk.marked.push_back(std::move(line));
  }
  return hunk;
}

// The heading is the last outermost line above the hunk, whose function may have ended since.
FunctionTracker tracker_at(const Hunk& hunk, const std::filesystem::path& source) {
  const auto outermost = std::ranges::find_if(hunk.before.lines, is_outermost);
  const bool is_between = outermost != hunk.before.lines.end() && !outermost->starts_with('{') &&
                          !outermost->starts_with('}');
  if (is_between || hunk.before.start <= 1) return {};
  // `diff -p` may cut a long name short.
  if (is_outermost(hunk.heading) && hunk.heading.find_first_of("( ") != std::string::npos)
    return FunctionTracker::within(hunk.heading);

  const Lines file = lines_of_file(source);
  std::optional<LineNumber> start = hunk.after.find_in(file);
  if (!start) start = hunk.before.find_in(file);
  if (!start) return FunctionTracker::within("");
  FunctionTracker tracker;
  for (const std::string& line : std::span(file).first(static_cast<std::size_t>(*start - 1)))
    tracker.take(line);
  return tracker;
}

// Takes a file from before one diff of a series to after it.
class Patcher {
 public:
  Patcher(ChangedFile& file, const std::filesystem::path& source)
      : file_(file), earlier_(std::exchange(file.lines, {})), source_(source / file.path) {}

  void apply(const Hunk& hunk) {
    keep_lines_before(hunk.before.start);
    file_.originals.push_back(hunk.before);
    FunctionTracker tracker = tracker_at(hunk, source_);
    LineNumber from = hunk.before.start;
    LineNumber to = hunk.after.start;
    bool has_removed = false;
    bool is_nameless = false;
    for (const std::string& marked : hunk.marked) {
      DiffLine line{marked.substr(1)};
      const std::optional<std::string> function = tracker.take(line.text);
      const bool changes_code = marked.front() != ' ' && !is_blank_or_comment(line.text);
      if (changes_code && function) note_change(*function);
      is_nameless |= changes_code && !function;
      if (marked.front() != '+') {
        if (auto known = earlier_.extract(from++)) line = std::move(known.mapped());
      }
      if (changes_code) has_removed = marked.front() == '-' && function != "";
      if (marked.front() == '-') continue;
      line.function = function.value_or("");
      line.is_added |= changes_code;
      line.follows_removal |=
          marked.front() == ' ' && std::exchange(has_removed, false) && function != "";
      file_.lines[to++] = std::move(line);
    }
    if (has_removed && tracker.take("") != "") file_.bare_removals.push_back(to);
    file_.nameless_hunks += is_nameless ? 1 : 0;
    shift_ = to - from;
  }

  void keep_lines_before(LineNumber end) {
    while (!earlier_.empty() && earlier_.begin()->first < end) {
      auto line = earlier_.extract(earlier_.begin());
      file_.lines[line.key() + shift_] = std::move(line.mapped());
    }
  }

 private:
  void note_change(const std::string& function) {
    if (!file_.is_c()) return;
    file_.changes_declarations |= function.empty();
    if (!function.empty() && std::ranges::count(file_.functions, function) == 0)
      file_.functions.push_back(function);
  }

  ChangedFile& file_;
  std::map<LineNumber, DiffLine> earlier_;
  std::filesystem::path source_;
  LineNumber shift_ = 0;
};

bool is_same_text(std::string_view one, std::string_view other) {
  const auto words = [](std::string_view line) {
    std::string text(line);
    std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
    return text;
  };
  return one == other || words(one) == words(other);
}

}  // namespace

std::optional<LineNumber> Passage::find_in(const Lines& file) const {
  std::optional<LineNumber> nearest;
  for (std::size_t i = 0; !lines.empty() && i + lines.size() <= file.size(); ++i) {
    if (!std::ranges::equal(lines, std::span(file).subspan(i, lines.size()), is_same_text))
      continue;
    const auto here = static_cast<LineNumber>(i + 1);
    if (!nearest || std::abs(here - start) < std::abs(*nearest - start)) nearest = here;
  }
  return nearest;
}

void Diff::add(std::string_view text) {
  const Lines lines = plain_lines(text);
  bool has_any = false;
  for (std::size_t at = 0; at + 2 < lines.size();) {
    if (lines[at].starts_with("*** ") && lines[at + 1].starts_with("--- "))
      throw InputError("this is a context diff; make a unified one, with `git diff` or `diff -up`");
    has_any |= lines[at].starts_with("diff --git ");
    if (!lines[at].starts_with("--- ") || !lines[at + 1].starts_with("+++ ") ||
        !lines[at + 2].starts_with("@@")) {
      ++at;
      continue;
    }
    has_any = true;
    const std::string path = path_in(lines[at + (path_in(lines[at + 1]) == "/dev/null" ? 0 : 1)]);
    const auto known = std::ranges::find(files, path, &ChangedFile::path);
    Patcher patcher(known != files.end() ? *known : files.emplace_back(ChangedFile{path}), source);
    for (at += 2; at < lines.size() && lines[at].starts_with("@@");) {
      patcher.apply(read_hunk(lines, at));
      while (at < lines.size() && (lines[at].starts_with('\\') || sim::trim(lines[at]).empty()))
        ++at;
    }
    patcher.keep_lines_before(INT64_MAX);
  }
  if (has_any) return;
  // The cover letter of a series has no diff of its own.
  const auto is_cover = [](const std::string& line) {
    static const std::regex subject(R"(^Subject: \[[^\]]*\b0+/\d+\])");
    return line.starts_with("Subject:") && std::regex_search(line, subject);
  };
  if (std::ranges::none_of(lines, is_cover))
    throw InputError(
        "this is not a diff, as `git diff`, `git format-patch` or `diff -up` make one");
}

Lines lines_of_file(const std::filesystem::path& path) {
  Lines lines;
  std::error_code error;
  if (!is_regular_file(path, error)) return lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace walsim::real
