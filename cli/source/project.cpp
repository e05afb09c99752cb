#include "cli/source/project.hpp"

#include <fmt/core.h>

#include "cli/output/table.hpp"
#include "cli/program.hpp"
#include "model/wal/version.hpp"

namespace walsim::cli {
namespace {

constexpr std::string_view kBuildFile = R"(cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Searches are several times slower unless optimised")
project(my_patch CXX)

# To build against another walsim, add -DCMAKE_PREFIX_PATH=PREFIX.
find_package(walsim REQUIRED{})
add_executable(my-walsim my_patch.cpp)
target_link_libraries(my-walsim PRIVATE walsim::main)
)";

// tests/package/run takes the slashes from each line that shows an addition.
constexpr std::string_view kSource =
    R"(// Copies of functions from walsim {version}, which follows PostgreSQL {commit}.
// Edit them as you would the C. With --set my_patch=on, they run in place of the model's.
//
// Other processes can run between any two steps, such as a cell's load() and store(). A call of
// sim::at("label", ...) lists the locals that still matter there, so add any new one that does.
// The manual's page own-patch.md has the rules, and walsim.hpp declares all that can be called.
#include <walsim.hpp>

namespace walsim::model {{
namespace {{

// What the patch adds to a server. Use a field as my_shared().myLsn.load() or .store(lsn). It has
// the given value at the start and after a crash. A setting is only read: my_shared().my_limit.
struct MyShared {{
  explicit MyShared(Server& its_server) : server(its_server) {{}}

  Server& server;
  // sim::Cell<Lsn> myLsn{{server.system, server.prefix + "myLsn", server.start_lsn}};
  // std::int64_t my_limit = 0;
}};

// What it adds to each process. Use a variable as my_globals().myFlag = true, or .get().
struct MyGlobals {{
  // sim::Private<bool> myFlag{{"myFlag", false}};
}};

[[maybe_unused]] MyShared& my_shared() {{ return sim::global<Backend>().server.shmem<MyShared>(); }}
[[maybe_unused]] MyGlobals& my_globals() {{ return sim::global<MyGlobals>(); }}
{copies}
// Runs for each server, before its processes start.
void apply_my_patch(Server& server, const sim::Settings& settings) {{
  if (!settings.flag("my_patch")) return;
  server.ShmemInitStruct<MyShared>(server);
  // server.shmem<MyShared>().my_limit = settings.number("my_limit");
  server.add_globals<MyGlobals>();
{rewrites}}}

const RegisterPatch my_patch{{{{
    .settings = {{
        {{"my_patch", "off", sim::flag(), "Run the functions of my_patch.cpp"}},
        // {{"my_limit", "2", sim::number(0, 100), "What it means"}},
    }},
    .apply = apply_my_patch,
    .counts = Counts::if_its_code_is_run,
}}}};

}}  // namespace
}}  // namespace walsim::model
)";

std::string cmake_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '$' || c == ';') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

}  // namespace

std::optional<std::filesystem::path> own_package() {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  // A build folder is a package too.
  for (const std::filesystem::path& place : {folder, folder / WALSIM_PACKAGE_FROM_PROGRAM}) {
    if (exists(place / "walsim-config.cmake", error)) return place.lexically_normal();
  }
  return std::nullopt;
}

std::string project_build_file(const std::optional<std::filesystem::path>& package) {
  return fmt::format(kBuildFile, package ? " HINTS " + cmake_quoted(package->string()) : "");
}

std::string project_source(const std::vector<const FunctionText*>& functions) {
  std::string copies;
  std::string rewrites;
  std::string_view file;
  for (const FunctionText* function : functions) {
    if (function->file != file) copies += fmt::format("\n// {}\n", function->file);
    file = function->file;
    // Under a name of its own, so that calls by the model's name still pass through every patch.
    copies += fmt::format("\n{}{} {}\n", function->comment, function->signature("my_", kLineWidth),
                          function->body);
    rewrites += fmt::format("  server.system.rewrite({0}, my_{0});\n", function->name);
  }
  return fmt::format(kSource, fmt::arg("version", version()),
                     fmt::arg("commit", model::kPostgresCommit), fmt::arg("copies", copies),
                     fmt::arg("rewrites", rewrites));
}

}  // namespace walsim::cli
