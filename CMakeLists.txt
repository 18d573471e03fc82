cmake_minimum_required(VERSION 3.22)
project(dedupd VERSION 0.1.0 DESCRIPTION "Removes repeats from log and event pipelines" LANGUAGES CXX)

option(DEDUPD_WERROR "Treat warnings as errors" OFF)
set(DEDUPD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(DEDUPD_SANITIZE)
  add_compile_options(-fsanitize=${DEDUPD_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${DEDUPD_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_layer(core/base PUBLIC fmt::fmt Threads::Threads)
add_layer(core/filter PUBLIC base)
