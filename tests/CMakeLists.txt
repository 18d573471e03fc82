find_package(Catch2 REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS support/*.cpp core/*.cpp core/*/*.cpp config/*.cpp daemon/*/*.cpp)
add_executable(dedupd-tests ${unit_sources})
target_include_directories(dedupd-tests PRIVATE .)
target_link_libraries(dedupd-tests PRIVATE protocol Catch2::Catch2 nlohmann_json::nlohmann_json spdlog::spdlog warnings)
target_compile_definitions(dedupd-tests PRIVATE DEDUPD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(dedupd-tests PRIVATE -O0) # The work is in the libraries, and this halves the build.
foreach(layer base filter key store engine config protocol)
  add_test(NAME unit.${layer} COMMAND dedupd-tests [${layer}])
endforeach()

find_program(PYTEST NAMES pytest-3 pytest)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS end_to_end/test_*.py)
foreach(file ${end_to_end_tests})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE test_ end_to_end. name ${name})
  add_test(NAME ${name} COMMAND ${PYTEST} -q ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "DEDUPD=$<TARGET_FILE:dedupd>;DEDUPD_SANITIZE=${DEDUPD_SANITIZE}")
endforeach()

add_executable(dedupd-load bench/load.cpp bench/workloads.cpp)
target_link_libraries(dedupd-load PRIVATE net warnings)
