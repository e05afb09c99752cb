#include "cli/input/conf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "cli/input/place.hpp"
#include "cli/input/text_file.hpp"
#include "model/systems/guc/guc.hpp"
#include "real/scenario/setup.hpp"

namespace walsim::cli {
namespace {

namespace fs = std::filesystem;
using sim::InputError;

constexpr std::size_t kLargestConf = std::size_t{4} << 20U;
constexpr int kDeepestInclude = 10;
constexpr std::string_view kPlaceholder = "...";  // for a file's name, in postgresql.conf.sample

// Takes from `rest` the letters, digits and `signs` with which it begins.
std::string_view take_word(std::string_view& rest, std::string_view signs) {
  const auto fits = [&](unsigned char c) {
    return std::isalnum(c) != 0 || c > INT8_MAX ||
           signs.find(static_cast<char>(c)) != std::string_view::npos;
  };
  const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, fits));
  rest = sim::trim(rest.substr(word.size()));
  return word;
}

// `rest` begins after the backslash.
char take_escape(std::string_view& rest) {
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kMeanings = "\b\f\n\r\t";
  constexpr int kOctal = 8;
  const std::size_t digits =
      std::min({rest.find_first_not_of("01234567"), rest.size(), std::size_t{3}});
  const std::string taken(rest.substr(0, std::max<std::size_t>(digits, 1)));
  rest.remove_prefix(taken.size());
  if (digits > 0) return static_cast<char>(std::stoi(taken, nullptr, kOctal));
  return kLetters.find(taken) != std::string_view::npos ? kMeanings[kLetters.find(taken)]
                                                        : taken[0];
}

// `rest` begins with the quote.
std::string take_string(std::string_view& rest) {
  std::string value;
  for (rest.remove_prefix(1); !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c == '\'' && !rest.starts_with('\'')) {
      rest = sim::trim(rest);
      return value;
    }
    if (c == '\'') rest.remove_prefix(1);
    value += c == '\\' && !rest.empty() ? take_escape(rest) : c;
  }
  throw InputError("a quote is not closed");
}

bool is_comment(std::string_view rest) { return rest.empty() || rest.starts_with('#'); }

// NAME [=] VALUE [# COMMENT]
Assignment parse_conf_line(std::string_view line, std::string place) {
  std::string_view rest = line;
  Assignment setting{sim::lowercase(take_word(rest, "_.")), "", std::move(place)};
  if (setting.name.empty() || std::isdigit(static_cast<unsigned char>(setting.name[0])) != 0)
    throw InputError(fmt::format("\"{:.60}\" does not begin with the name of a setting", line));
  if (rest.starts_with('=')) rest = sim::trim(rest.substr(1));
  if (is_comment(rest)) throw InputError(setting.name + " has no value");
  setting.value = rest.starts_with('\'') ? take_string(rest) : take_word(rest, "_.:/+-");
  if (is_comment(rest)) return setting;
  throw InputError(
      fmt::format("syntax error at \"{:.40}\"; a value that is more than a word or a number goes "
                  "in single quotes",
                  rest));
}

class ConfReader {
 public:
  explicit ConfReader(Problems& problems) : problems_(problems) {}

  void read(const fs::path& path, int depth) {
    if (depth > kDeepestInclude) throw InputError("files include each other too deeply");
    const std::string text = read_text_file(path, kLargestConf, Blank::allowed);
    if (depth == 0) refuse_other_text(text, path);
    std::size_t number = 0;
    for (const std::string_view line : sim::split(text, "\n")) {
      const std::string place = fmt::format("{}:{}", path.string(), ++number);
      if (is_comment(line)) continue;
      problems_.attempt([&] {
        const Assignment setting = at_place(place, [&] { return parse_conf_line(line, place); });
        at_place(place, [&] { take(setting, path.parent_path(), depth); });
      });
    }
  }

  std::vector<Assignment> settings;  // the last of each name

 private:
  // The = may be left out, so that two words of prose would pass for a line.
  static void refuse_other_text(std::string_view text, const fs::path& path) {
    std::size_t lines = 0;
    std::size_t plausible = 0;
    for (const std::string_view line : sim::split(text, "\n")) {
      if (is_comment(line)) continue;
      ++lines;
      std::string_view rest = line;
      const std::string name = sim::lowercase(take_word(rest, "_."));
      if (!name.empty() && (rest.starts_with('=') || name.find('_') != std::string::npos ||
                            name == "include" || model::is_postgres_setting(name))) {
        ++plausible;
      }
    }
    if (2 * plausible >= lines) return;
    throw InputError(
        fmt::format("{}: this is not a postgresql.conf, whose lines have the form NAME = VALUE",
                    path.string()));
  }

  void take(const Assignment& setting, const fs::path& folder, int depth) {
    const std::string& name = setting.name;
    if (name != "include" && name != "include_if_exists" && name != "include_dir") {
      std::erase_if(settings, [&](const Assignment& earlier) { return earlier.name == name; });
      return settings.push_back(setting);
    }
    if (sim::trim(setting.value).empty()) throw InputError(name + " needs a name");
    const fs::path path = fs::path(".") / folder / setting.value;
    std::error_code error;
    if (!exists(path, error) && (name == "include_if_exists" || setting.value == kPlaceholder))
      return;
    if (name != "include_dir") return read(path.lexically_normal(), depth + 1);
    for (const fs::path& file : files_in(path.lexically_normal(), {".conf"})) read(file, depth + 1);
  }

  Problems& problems_;
};

}  // namespace

void apply_conf_files(const std::vector<std::string>& paths, Scenario& scenario) {
  Problems problems;
  ConfReader reader(problems);
  for (const std::string& path : paths) problems.attempt([&] { reader.read(path, 0); });
  std::vector<Assignment> useful;
  for (Assignment& each : reader.settings) {
    const bool is_of_use =
        scenario.experiment.is_real()
            ? real::can_come_from_conf(each.name)
            : model::is_postgres_setting(each.name) || scenario.experiment.settings.has(each.name);
    if (!is_of_use) {
      scenario.ignored.insert(each.name);
      continue;
    }
    each.value = model::as_a_server_reads(each.name, each.value);
    useful.push_back(each);
  }
  problems.attempt([&] { scenario.apply(useful); });
  problems.refuse_if_any();
}

}  // namespace walsim::cli
