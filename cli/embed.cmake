# Writes OUTPUT, a source file that registers the scenarios, bugs and profiles below MODEL_DIR.
set(code "#include \"cli/input/built_in.hpp\"\n\nnamespace walsim::cli {\nnamespace {\n")

function(embed type folder)
  file(GLOB paths "${MODEL_DIR}/${folder}/*.toml")
  string(APPEND code "\nconst sim::Register<${type}> ${folder}(std::initializer_list<${type}>{\n")
  foreach(path IN LISTS paths)
    get_filename_component(name "${path}" NAME_WLE)
    file(READ "${path}" text)
    string(APPEND code "{\"${name}\", R\"walsim_toml(${text})walsim_toml\"${ARGN}},\n")
  endforeach()
  set(code "${code}});\n" PARENT_SCOPE)
endfunction()

embed(ScenarioFile scenarios ", true")
embed(BugFile bugs)
embed(ProfileFile profiles)
file(WRITE "${OUTPUT}" "${code}\n}  // namespace\n}  // namespace walsim::cli\n")
