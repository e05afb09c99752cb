# Writes OUTPUT, a source file that registers the scenarios, bugs, findings, profiles and
# PostgreSQL's functions below MODEL_DIR, and the traces beside it.
set(code "#include \"cli/input/built_in.hpp\"\n#include \"cli/source/functions.hpp\"\n")
string(APPEND code "\nnamespace walsim::cli {\nnamespace {\n")

function(embed type folder pattern)
  file(GLOB_RECURSE paths "${MODEL_DIR}/${folder}/${pattern}")
  string(APPEND code "\nconst sim::Register<${type}> each${type}(std::initializer_list<${type}>{\n")
  foreach(path IN LISTS paths)
    get_filename_component(name "${path}" NAME_WE)
    file(READ "${path}" text)
    string(APPEND code "{\"${name}\", R\"walsim_file(${text})walsim_file\"${ARGN}},\n")
  endforeach()
  set(code "${code}});\n" PARENT_SCOPE)
endfunction()

embed(ScenarioFile scenarios *.toml ", true")
embed(BugFile bugs *.toml)
embed(FindingFile findings *.toml)
embed(ProfileFile profiles *.toml)
embed(SourceFile postgres *.cpp)
embed(TraceFile ../traces *.json)
file(WRITE "${OUTPUT}" "${code}\n}  // namespace\n}  // namespace walsim::cli\n")
