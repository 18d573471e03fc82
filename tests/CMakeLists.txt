find_package(Catch2 REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test-support STATIC ${support_sources})
target_include_directories(test-support PUBLIC .)
target_link_libraries(test-support PUBLIC protocol nlohmann_json::nlohmann_json spdlog::spdlog warnings)
target_compile_definitions(test-support PUBLIC DEDUPD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

file(GLOB unit_sources CONFIGURE_DEPENDS core/*.cpp core/*/*.cpp config/*.cpp daemon/*/*.cpp)
add_executable(dedupd-tests main.cpp ${unit_sources})
target_link_libraries(dedupd-tests PRIVATE test-support Catch2::Catch2)
target_compile_options(dedupd-tests PRIVATE -O0) # The work is in the libraries, and this halves the build.
foreach(layer base filter key store engine config protocol)
  add_test(NAME unit.${layer} COMMAND dedupd-tests [${layer}])
endforeach()

file(GLOB simulation_sources CONFIGURE_DEPENDS simulation/*.cpp)
add_executable(dedupd-simulation ${simulation_sources})
target_link_libraries(dedupd-simulation PRIVATE test-support net)
target_compile_options(dedupd-simulation PRIVATE -O1)
add_test(NAME simulation COMMAND dedupd-simulation 1 150)

add_subdirectory(fuzz)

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
if(TARGET kafka)
  add_executable(dedupd-kafka-copy bench/kafka_copy.cpp)
  target_link_libraries(dedupd-kafka-copy PRIVATE kafka warnings)
endif()
