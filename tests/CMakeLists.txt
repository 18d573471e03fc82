add_executable(dedupd-load bench/load.cpp bench/workloads.cpp)
target_link_libraries(dedupd-load PRIVATE net warnings)
