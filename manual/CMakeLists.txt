add_executable(fill-template main.cpp completion.cpp markdown.cpp roff.cpp)
target_link_libraries(fill-template PRIVATE cli warnings)
target_compile_definitions(fill-template PRIVATE DEDUPD_VERSION="${PROJECT_VERSION}")

set(pages dedupd.1 dedupd.conf.5 dedupd.bash dedupd.zsh)
foreach(page IN LISTS pages)
  add_custom_command(OUTPUT ${page} DEPENDS fill-template ${page}.in
    COMMAND fill-template ${CMAKE_CURRENT_SOURCE_DIR}/${page}.in ${page} VERBATIM)
endforeach()

# This page is its own template: all below its marker is written anew.
set(settings ${PROJECT_SOURCE_DIR}/docs/settings.md)
add_custom_command(OUTPUT settings.md DEPENDS fill-template ${settings}
  COMMAND fill-template ${settings} settings.md VERBATIM)
add_custom_target(manual ALL DEPENDS ${pages} settings.md)
add_custom_target(update-docs COMMAND fill-template ${settings} ${settings} VERBATIM)

if(DEDUPD_TESTS)
  add_test(NAME "docs/settings.md is up to date (if not, run scripts/build update-docs)"
    COMMAND ${CMAKE_COMMAND} -E compare_files ${settings} settings.md)
endif()
