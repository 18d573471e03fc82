# scripts/fuzz builds these with clang. Other builds only list their sources, for the linter.
add_library(fuzz-support STATIC EXCLUDE_FROM_ALL entry.cpp stored_state.cpp)
target_link_libraries(fuzz-support PUBLIC test-support PRIVATE xxhash_inline)

file(GLOB targets CONFIGURE_DEPENDS *_fuzzer.cpp)
add_custom_target(fuzzers)
foreach(file ${targets})
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${name} PRIVATE fuzz-support -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
