#include "sim/native/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>

namespace walsim::sim::native {
namespace {

// A statement's first instruction may come after a few of its neighbours'.
constexpr std::uint64_t kFarthestFromStatement = 48;

// Separate debug files are looked for on this machine only.
constexpr Dwfl_Callbacks kFilesOnDisk{nullptr, dwfl_build_id_find_debuginfo,
                                      dwfl_offline_section_address, nullptr};

using Scopes = std::unique_ptr<Dwarf_Die, void (*)(void*)>;

Dwarf_Word number_in(Dwarf_Die& scope, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
  return value;
}

std::string line_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  const char* file = dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr);
  return fmt::format("{}:{}", base_name(file), number_in(inlined, DW_AT_call_line));
}

std::filesystem::path path_in(Dwarf_Die* unit, const char* file) {
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

}  // namespace

std::string base_name(const char* path) {
  return path != nullptr ? std::filesystem::path(path).filename().string() : "?";
}

std::string Frame::text() const {
  return line.empty() ? function : fmt::format("{} ({})", function, line);
}

std::vector<Frame> frames_at(Dwfl_Module* module, Address address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  Dwarf_Die* found = nullptr;
  if (unit == nullptr || dwarf_getscopes(unit, address - bias, &found) <= 0) return {};
  // Those lead out through the inlined function's definition, and these through its callers.
  const Scopes innermost(found, free);
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  if (count <= 0) return {};
  const Scopes scopes(found, free);

  int number = 0;
  const char* file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &number, nullptr,
                                   nullptr, nullptr);
  std::string line = file != nullptr ? fmt::format("{}:{}", base_name(file), number) : "";
  std::vector<Frame> frames;
  for (Dwarf_Die& scope : std::span(scopes.get(), static_cast<std::size_t>(count))) {
    const int tag = dwarf_tag(&scope);
    const char* name = dwarf_diename(&scope);
    if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) || name == nullptr) continue;
    frames.push_back({name, line});
    if (tag == DW_TAG_subprogram) break;
    line = line_of_call(*unit, scope);
  }
  return frames;
}

DebugInfo::DebugInfo(const std::string& program, const std::vector<std::string>& wanted)
    : dwfl_(dwfl_begin(&kFilesOnDisk), dwfl_end),
      module_(dwfl_report_offline(dwfl_.get(), "", program.c_str(), -1)) {
  dwfl_report_end(dwfl_.get(), nullptr, nullptr);
  std::map<const char*, Source*> by_name;
  const auto source_named = [&](Dwarf_Die* unit, const char* file) -> Source* {
    const auto [known, is_new] = by_name.try_emplace(file);
    if (!is_new) return known->second;
    const std::filesystem::path path = path_in(unit, file);
    const auto end = std::ranges::find_if(wanted, [&](const std::string& each) {
      return ("/" + path.string()).ends_with("/" + each);
    });
    if (end == wanted.end()) return nullptr;
    return known->second = &sources_.try_emplace(*end, Source{path}).first->second;
  };
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias_)) != nullptr;) {
    Dwarf_Lines* lines = nullptr;
    std::size_t count = 0;
    if (dwarf_getsrclines(unit, &lines, &count) != 0) continue;
    for (std::size_t i = 0; i < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(lines, i);
      Dwarf_Addr address = 0;
      int number = 0;
      bool begins_statement = false;
      dwarf_lineaddr(row, &address);
      dwarf_lineno(row, &number);
      dwarf_linebeginstatement(row, &begins_statement);
      rows_.push_back(Site{address});
      const char* file = dwarf_linesrc(row, nullptr, nullptr);
      Source* source = begins_statement && file != nullptr ? source_named(unit, file) : nullptr;
      if (source != nullptr) source->statements[number].insert(Site{address});
    }
  }
  std::ranges::sort(rows_);
}

const DebugInfo::Source* DebugInfo::source(const std::string& wanted) const {
  const auto found = sources_.find(wanted);
  return found != sources_.end() ? &found->second : nullptr;
}

// Where a statement has been optimised away, it begins at the same place as whatever comes next,
// and that may be reached without it. So only an instruction of its own counts.
DebugInfo::Code DebugInfo::code_of(const Source& source, std::int64_t line) const {
  const auto starts = source.statements.find(line);
  if (starts == source.statements.end()) return {};
  const std::string wanted = fmt::format("{}:{}", source.path.filename().string(), line);
  Code code;
  for (const Site start : starts->second) {
    for (auto row = std::ranges::lower_bound(rows_, start);
         row != rows_.end() && *row - start <= kFarthestFromStatement;
         row = std::upper_bound(row, rows_.end(), *row)) {
      const std::vector<Frame> frames = frames_at(module_, static_cast<Address>(*row) + bias_);
      const auto own = std::ranges::find(frames, wanted, &Frame::line);
      if (own == frames.end()) continue;
      code.function = own->function;
      code.sites.insert(*row);
      break;
    }
  }
  return code;
}

}  // namespace walsim::sim::native
