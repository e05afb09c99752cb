// What a program's debug information says of its source.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/native/executable.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace walsim::sim::native {

// One call in progress, which may have been inlined.
struct Frame {
  [[nodiscard]] std::string text() const;  // such as "main (main.c:12)"

  std::string function;  // without a symbol, the file and an offset
  std::string line{};    // FILE:LINE, if there is debug information
};

// Of a path that libdw has given, which may be null.
std::string base_name(const char* path);

// The innermost first, with inlined functions. None without debug information.
std::vector<Frame> frames_at(Dwfl_Module* module, Address address);

// From lines of source to instructions. A program without debug information is no error.
class DebugInfo : Pinned {
 public:
  struct Source {
    std::filesystem::path path;                           // where it was compiled
    std::map<std::int64_t, std::set<Site>> statements{};  // where they begin, by line
  };

  struct Code {
    std::string function{};
    std::set<Site> sites{};  // the line has run once any of these has
  };

  // Reads up on the files whose paths end with one of `wanted`.
  DebugInfo(const std::string& program, const std::vector<std::string>& wanted);

  [[nodiscard]] bool exists() const { return !rows_.empty(); }

  // Null if no code of the program comes from it.
  [[nodiscard]] const Source* source(const std::string& wanted) const;

  // Without sites if the compiler has made no instruction of that line.
  [[nodiscard]] Code code_of(const Source& source, std::int64_t line) const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_;
  Dwfl_Module* module_ = nullptr;
  Address bias_ = 0;
  std::map<std::string, Source> sources_;
  std::vector<Site> rows_;  // in order, wherever the line changes
};

}  // namespace walsim::sim::native
