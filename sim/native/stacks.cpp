#include "sim/native/stacks.hpp"

#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace walsim::sim::native {
namespace {

constexpr std::size_t kDeepest = 100;

Frame frame_by_symbols(Dwfl_Module* module, Address address, const std::string& unnamed) {
  GElf_Off offset = 0;
  GElf_Sym symbol;
  const char* name =
      dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name == nullptr || offset >= symbol.st_size) return {unnamed};
  // Compilers name the copies that they make like this: XLogWrite.constprop.0
  const std::string_view whole = name;
  return {std::string(whole.substr(0, whole.find('.')))};
}

Elf64_Ehdr header_for_x86_64() {
  Elf64_Ehdr header{};
  constexpr std::array<unsigned char, 7> kIdentity = {ELFMAG0,    ELFMAG1,     ELFMAG2,   ELFMAG3,
                                                      ELFCLASS64, ELFDATA2LSB, EV_CURRENT};
  std::ranges::copy(kIdentity, std::begin(header.e_ident));
  header.e_machine = EM_X86_64;
  return header;
}

}  // namespace

class Stacks::Session : Pinned {
 public:
  explicit Session(const Tracee& process) : process_(process) {
    processor_.reset(elf_memory(reinterpret_cast<char*>(&header_), sizeof(header_)));
    refresh();
    dwfl_attach_state(dwfl_.get(), processor_.get(), process.pid(), &kThread, this);
  }

  // The process may have loaded a library since, or another program.
  void refresh() {
    dwfl_report_begin(dwfl_.get());
    dwfl_linux_proc_report(dwfl_.get(), process_.pid());
    dwfl_report_end(dwfl_.get(), nullptr, nullptr);
  }

  std::vector<Address> unwind() {
    std::vector<Address> addresses;
    const auto take = [](Dwfl_Frame* frame, void* list) -> int {
      auto& taken = *static_cast<std::vector<Address>*>(list);
      Dwarf_Addr address = 0;
      bool is_exact = false;
      if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
      taken.push_back(is_exact ? address : address - 1);
      return taken.size() < kDeepest ? DWARF_CB_OK : DWARF_CB_ABORT;
    };
    dwfl_getthread_frames(dwfl_.get(), process_.pid(), take, &addresses);
    return addresses;
  }

  Dwfl_Module* module_at(Address address) { return dwfl_addrmodule(dwfl_.get(), address); }

 private:
  static pid_t next_thread(Dwfl* /*dwfl*/, void* session, void** thread) {
    return std::exchange(*thread, session) == nullptr ? of(session).pid() : 0;
  }

  static bool read_word(Dwfl* /*dwfl*/, Dwarf_Addr address, Dwarf_Word* word, void* session) {
    try {
      *word = of(session).get<Dwarf_Word>(address);
      return true;
    } catch (const BadAddress&) {
      return false;
    }
  }

  static bool give_registers(Dwfl_Thread* thread, void* session) {
    const user_regs_struct& r = of(session).registers;
    const std::array<Dwarf_Word, 17> in_order = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                 r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                 r.r12, r.r13, r.r14, r.r15, r.rip};
    return dwfl_thread_state_registers(thread, 0, in_order.size(), in_order.data());
  }

  static const Tracee& of(void* session) { return static_cast<Session*>(session)->process_; }

  // Separate debug files are looked for on this machine only.
  static constexpr Dwfl_Callbacks kFiles{dwfl_linux_proc_find_elf, dwfl_build_id_find_debuginfo,
                                         nullptr, nullptr};
  static constexpr Dwfl_Thread_Callbacks kThread{next_thread,    nullptr, read_word,
                                                 give_registers, nullptr, nullptr};

  const Tracee& process_;
  // Without it libdw takes the processor from the first module, which an exec has it free.
  Elf64_Ehdr header_ = header_for_x86_64();
  std::unique_ptr<Elf, int (*)(Elf*)> processor_{nullptr, elf_end};
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> dwfl_{dwfl_begin(&kFiles), dwfl_end};
};

Stacks::Stacks() = default;
Stacks::~Stacks() = default;

Stacks::Session& Stacks::session_for(const Tracee& process) {
  std::unique_ptr<Session>& session = sessions_[process.pid()];
  if (!session) session = std::make_unique<Session>(process);
  return *session;
}

void Stacks::forget(const Tracee& process) { sessions_.erase(process.pid()); }

std::vector<Address> Stacks::addresses(const Tracee& process) {
  return session_for(process).unwind();
}

std::vector<Frame> Stacks::frames(const Tracee& process) {
  Session& session = session_for(process);
  session.refresh();
  std::vector<Frame> frames;
  for (const Address address : session.unwind()) {
    Dwfl_Module* module = session.module_at(address);
    if (module == nullptr) continue;
    Dwarf_Addr start = 0;
    const std::string file = base_name(
        dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr));
    if (file.starts_with("libc.so") || file.starts_with("ld-")) continue;
    std::vector<Frame>& here = known_[{file, address - start}];
    if (here.empty()) here = frames_at(module, address);
    if (here.empty()) {
      here = {frame_by_symbols(module, address, fmt::format("{}+{:#x}", file, address - start))};
    }
    if (here.back().function != "_start") frames.insert(frames.end(), here.begin(), here.end());
  }
  // A compiler may split a function in two, of which one calls the other.
  const auto is_same = [](const Frame& a, const Frame& b) { return a.function == b.function; };
  frames.erase(std::unique(frames.begin(), frames.end(), is_same), frames.end());
  return frames;
}

}  // namespace walsim::sim::native
