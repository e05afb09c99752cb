// Files are written whole or not at all, and none is replaced unasked.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/command.hpp"

namespace walsim::cli {

// False if the file exists and `replace` is not set. Throws InputError for any other failure.
bool write_file(const std::string& path, std::string_view content, bool replace);

// Where one command's files go, by --out and --force.
class OutputFiles {
 public:
  // Throws InputError if --out cannot be used, so that this is known before any work is done.
  // If it names standard output, the text report goes to standard error from here on.
  explicit OutputFiles(const Arguments& arguments);

  // The same, with `out` in place of --out.
  OutputFiles(const Arguments& arguments, std::optional<std::string> out);

  // The first file goes to --out, and later ones beside it under new names. Without --out, the name
  // is a new one made from `name` and `extension`. If the place turns out to be unusable, the file
  // goes to the temporary folder. Returns its path, or throws InputError if that fails too.
  std::string save(std::string_view name, std::string_view extension, std::string_view content);

  // For a file that only goes with a verdict: if no place can be written, this warns.
  std::optional<std::string> try_save(std::string_view name, std::string_view extension,
                                      std::string_view content);

  [[nodiscard]] bool go_to_stream() const;

 private:
  std::optional<std::string> out_;
  bool force_;
  bool out_used_ = false;
};

}  // namespace walsim::cli
