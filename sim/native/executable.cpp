#include "sim/native/executable.hpp"

#include <Zydis/Zydis.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gelf.h>

#include <charconv>
#include <memory>

#include "sim/base/file_descriptor.hpp"

namespace walsim::sim::native {
namespace {

constexpr std::string_view kOffsetMark = "+0x";
constexpr int kHexadecimal = 16;

}  // namespace

std::optional<Instruction> decode(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &decoded))) {
    return std::nullopt;
  }
  constexpr ZydisInstructionAttributes kRepeats =
      ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  return Instruction{.size = decoded.length,
                     .is_call = decoded.mnemonic == ZYDIS_MNEMONIC_CALL,
                     .is_repeated = (decoded.attributes & kRepeats) != 0};
}

Executable::Executable(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), "read " + path);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ_MMAP, nullptr),
                                                elf_end);
  GElf_Ehdr header;
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_machine != EM_X86_64) {
    throw InputError(path + " is not an ELF program for x86-64");
  }
  std::size_t size = 0;
  const char* bytes = elf_rawfile(elf.get(), &size);
  hash_ = mix_bytes(0, bytes, size);
  entry_ = Site{header.e_entry};

  for (Elf_Scn* each = nullptr; (each = elf_nextscn(elf.get(), each)) != nullptr;) {
    GElf_Shdr section;
    Elf_Data* data = elf_getdata(each, nullptr);
    if (gelf_getshdr(each, &section) == nullptr || data == nullptr) continue;
    if ((section.sh_flags & SHF_EXECINSTR) != 0 && data->d_size > code_.size()) {
      code_.assign(static_cast<const char*>(data->d_buf), data->d_size);
      start_ = Site{section.sh_addr};
      end_ = start_ + code_.size();
    }
    if (section.sh_type != SHT_SYMTAB && section.sh_type != SHT_DYNSYM) continue;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf.get(), section.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value == 0 || name == nullptr)
        continue;
      functions_.try_emplace(name, Function{Site{symbol.st_value}, symbol.st_size});
    }
  }
  functions_.try_emplace(".text", Function{start_, 0});
  for (const auto& [name, function] : functions_) names_.insert_or_assign(function.start, name);
}

std::optional<Site> Executable::function(std::string_view name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() ? std::optional(found->second.start) : std::nullopt;
}

bool Executable::is_within(Site site, std::string_view function) const {
  const auto found = functions_.find(function);
  return found != functions_.end() && site - found->second.start < found->second.size;
}

std::string Executable::name_of(Site site) const {
  const auto& [start, name] = *std::prev(names_.upper_bound(site));
  return fmt::format("{}{}{:x}", name, kOffsetMark, site - start);
}

std::optional<Site> Executable::site_named(std::string_view name) const {
  const std::size_t mark = name.rfind(kOffsetMark);
  const std::optional<Site> start = function(name.substr(0, mark));
  std::uint64_t offset = 0;
  if (mark != std::string_view::npos &&
      std::from_chars(name.begin() + mark + kOffsetMark.size(), name.end(), offset, kHexadecimal)
              .ptr != name.end()) {
    return std::nullopt;
  }
  if (!start || instruction_over(*start + offset) != *start + offset) return std::nullopt;
  return *start + offset;
}

std::optional<Site> Executable::call_before(Site site) const {
  const std::optional<Site> before = instruction_over(site + UINT64_MAX);
  if (!before) return std::nullopt;
  const Instruction instruction = *instruction_at(*before);
  return instruction.is_call && *before + instruction.size == site ? before : std::nullopt;
}

std::optional<Instruction> Executable::instruction_at(Site site) const {
  return has_code_at(site) ? decode(std::string_view(code_).substr(site - start_)) : std::nullopt;
}

std::optional<Site> Executable::instruction_over(Site site) const {
  if (!has_code_at(site)) return std::nullopt;
  for (Site at = std::prev(names_.upper_bound(site))->first;;) {
    const std::optional<Instruction> instruction = instruction_at(at);
    if (!instruction) return std::nullopt;
    if (at + instruction->size > site) return at;
    at = at + instruction->size;
  }
}

}  // namespace walsim::sim::native
