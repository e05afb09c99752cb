#include "real/scripts/extension.hpp"

#include <fmt/core.h>

#include <array>
#include <fstream>

namespace walsim::real {
namespace {

constexpr std::array kFunctions{
    "walsim_insert(bytes int8) RETURNS TABLE (len int8, start int8, finish int8, kind text)",
    "walsim_records(lsn int8) RETURNS TABLE (len int8, start int8, finish int8, kind text)",
    "walsim_flush(lsn int8) RETURNS void",
    "walsim_begin(path text, lsn int8) RETURNS void",
    ("walsim_positions() RETURNS TABLE (insert int8, write int8, flush int8, ring_oldest int8, "
     "unused text)"),
    ("walsim_read(path text, n int8) RETURNS TABLE (records_read int8, record_bytes int8, "
     "at_end int8, raised int8, buffer_hits int8, file_reads int8, opens int8, closes int8, "
     "buffer_bytes int8, file_bytes int8, ws_segno int8, fd_segno int8, error text)")};

void write(const Path& path, std::string_view text) {
  if (!(std::ofstream(path) << text << std::flush)) {
    throw sim::InputError("cannot write " + path.string());
  }
}

// Without PGXS, which insists on the compiler and the flags that built the server.
Path build(const Workspace& workspace, const Path& compiler) {
  const Installation& postgres = workspace.postgres;
  if (!exists(postgres.includedir_server / "postgres.h")) {
    throw sim::InputError(
        fmt::format("{} has no server headers in {}. Install the package postgresql-server-dev-{}.",
                    postgres.version, postgres.includedir_server.string(), postgres.major));
  }
  Path library = workspace.shared("walsim.so");
  const Path source = workspace.shared("extension.c");
  write(source, kExtensionSource);
  // A server built with an old glibc asks for this header, which newer ones have dropped.
  write(workspace.shared("xlocale.h"), "#include <locale.h>\n");
  Child::run({{compiler, "-shared", "-fPIC", "-pipe", "-fno-strict-aliasing", "-fwrapv",
               "-D_GNU_SOURCE", "-I", postgres.includedir_server, "-idirafter", postgres.includedir,
               "-idirafter", source.parent_path(), source, "-o", library}});
  permissions(library, std::filesystem::perms::group_read | std::filesystem::perms::others_read,
              std::filesystem::perm_options::add);
  return library;
}

}  // namespace

void install_extension(const Workspace& workspace, const Path& compiler) {
  const Path library = build(workspace, compiler);
  std::string sql;
  for (const char* function : kFunctions) {
    sql +=
        fmt::format("CREATE FUNCTION {} STRICT LANGUAGE c AS '{}'\n", function, library.string());
  }
  // Otherwise a later look at a catalog could prune a page, and log that.
  sql += "VACUUM FREEZE\n";
  workspace.run({workspace.postgres.program("postgres"), "--single", "-F", "-D", workspace.data(),
                 "-c", "exit_on_error=on", kDatabase},
                sql);
}

}  // namespace walsim::real
